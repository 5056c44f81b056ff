"""Model families behind one protocol: fit a batch of subsets, fit with weights, predict."""
