"""Weighing groups against each other when each one's noise is known only from its own few rows."""

import math

import numpy as np

from ransac_explorer.core.arrays import Floats

_PRIOR_DOFS = np.geomspace(1e6, 1e-2, 400)


def moderated(variances: Floats, dof: Floats) -> tuple[Floats, float]:
    """Each variance shrunk towards the others', and the degrees of freedom that this adds (Smyth, 2004).

    Variances that differ only by chance are pooled, and those that are far apart hardly move.
    """
    from scipy.special import digamma, polygamma  # slow to import

    logs = np.log(variances) - digamma(dof / 2) + np.log(dof / 2)
    excess = float(logs.var(ddof=1) - polygamma(1, dof / 2).mean()) if len(logs) > 1 else 0.0
    if excess <= 0:
        return np.full(len(variances), variances @ dof / dof.sum()), math.inf
    prior_dof = float(np.interp(excess, polygamma(1, _PRIOR_DOFS / 2), _PRIOR_DOFS))
    prior = np.exp(logs.mean() + digamma(prior_dof / 2) - np.log(prior_dof / 2))
    return (prior_dof * prior + dof * variances) / (prior_dof + dof), prior_dof
