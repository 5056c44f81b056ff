"""How good rows scatter about a curve: one noise model a file."""
