"""The automatic fit: likelihoods, fault components, EM, selection and the verdict."""
