"""What every layer shares: the data to fit, parameter definitions, running on threads."""
