"""Stored models and projects."""
