"""Shapes among points, fitted by perpendicular distance."""
