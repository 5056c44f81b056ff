"""Shapes, and several structures in one set of rows."""
