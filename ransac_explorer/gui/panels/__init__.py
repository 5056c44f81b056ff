"""Widgets that any view can use."""
