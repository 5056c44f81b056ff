"""Tables in; rows, models, projects, scripts and reports out."""
