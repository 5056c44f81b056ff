"""A view's state: its source of data, hand edits and settings."""
