"""Plots that any view can use: a `Plot` shows a `Picture`, which is a list of plain marks."""
