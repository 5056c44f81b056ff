"""Classifiers that withstand wrong labels: M-estimator forms of OLAM, Adaline and kernel LMS."""
