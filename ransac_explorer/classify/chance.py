"""Whether a boundary has learnt anything. Labels can only be judged by one that has.

Training fits some of any labels, coin flips included. So beating a guess on the training rows is enough
only by a margin that no such fitting explains; short of that, the labels must pass a permutation test.
"""

import math
from statistics import NormalDist

import numpy as np

from ransac_explorer.classify.models import DecisionRule, KernelModel
from ransac_explorer.classify.training import Examples
from ransac_explorer.core.arrays import Floats, Ints

_GOOD_ACCURACY = 0.75  # the most that is asked here; the permutation test decides for so few rows
_TESTED_ROWS, _SHUFFLES = 2000, 100
_FAR = 3.0  # standard deviations: one extreme cell must not decide the test


def beats_chance(examples: Examples, rule: DecisionRule, margin: Floats) -> bool:
    """`margin` is each row's margin for its own label under `rule`, which was trained on those rows."""
    chance, accuracy = 1 / examples.n_classes, examples.shares @ (margin > 0)
    error = math.sqrt(chance * (1 - chance) * (examples.shares @ examples.shares))
    if accuracy <= min(chance + min(1 + math.sqrt(rule.n_features) / 2, 3) * error, _GOOD_ACCURACY):
        return False
    # Random labels that pass get up to half their n rows flagged, so a level of 1/n expects under one flag.
    needed = NormalDist().inv_cdf(1 - min(0.05, 1 / len(examples)))
    # Fitting p weights a class to random labels of k classes gains about √(2 p ln k) standard errors.
    optimism = math.sqrt(2 * rule.coefficients.shape[1] * math.log(examples.n_classes))
    return bool(accuracy > chance + (needed + optimism) * error or _association(examples, rule) > needed)


def _association(examples: Examples, rule: DecisionRule) -> float:
    """By how many standard deviations the classes lie further apart than with the labels shuffled.

    Distance is measured as `rule` sees it: among its centres, or among the features.
    """
    generator = np.random.default_rng(0)
    sample = examples.thinned(_TESTED_ROWS, generator)
    if isinstance(rule, KernelModel) and rule.width:
        terms = rule.nearness(sample.features).T
        terms -= terms.mean(axis=0)
    else:
        terms = _whitened(sample.features)
    # The cube root of such a sum of squares is close to Gaussian (Wilson and Hilferty).
    shuffled = np.cbrt([_separation(terms, generator.permutation(sample.classes)) for _ in range(_SHUFFLES)])
    return float((np.cbrt(_separation(terms, sample.classes)) - shuffled.mean()) / (shuffled.std() + 1e-9))


def _whitened(features: Floats) -> Floats:
    """Centred, and decorrelated as far as this many rows allow."""
    features = (features - np.median(features, axis=0)).clip(-_FAR, _FAR)
    features -= features.mean(axis=0)
    scatter = features.T @ features
    scatter += (np.trace(scatter) / len(features) + 1e-12) * np.eye(len(scatter))
    return np.linalg.solve(np.linalg.cholesky(scatter), features.T).T


def _separation(terms: Floats, classes: Ints) -> float:
    """The sum of squares between the classes, of centred terms."""
    members = classes == np.arange(classes.max() + 1)[:, None]
    return float(np.square(members @ terms).sum(axis=1) @ (1 / np.maximum(members.sum(axis=1), 1)))
