"""Rows, summaries, scripts and reports."""
