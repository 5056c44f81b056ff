"""The Study view, and what studies add to the Fit view: rival curves and observed breakdown."""
