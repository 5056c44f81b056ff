"""Consensus regression: trials, voting, refinement and the verdict."""
