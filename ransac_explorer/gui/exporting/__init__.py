"""Every way a result leaves the window: projects, rows, models, scripts, figures and the report."""
