"""The automatic fit: likelihoods, fault components, EM, selection and the verdict.

Candidates are compared by their *evidence*: the log likelihood, less a *price* for each part that had to be
estimated or chosen. Both are in *nats*, the units of a natural logarithm. A *fault* is any component of the
mixture other than the curve, and *junk* is the fault of uniform outliers. A *guide* is a quicker family,
whose best fit a slower one starts from.
"""
