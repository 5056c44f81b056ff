"""Repeated experiments. A study lists independent tasks, and turns their records into charts and tables."""
