"""A table, its columns' roles, and reading one from a file."""
