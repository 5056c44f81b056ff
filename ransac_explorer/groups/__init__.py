"""A fit for each level of a column, built on the one driver."""
