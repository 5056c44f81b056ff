"""The family of typed and named equations."""
