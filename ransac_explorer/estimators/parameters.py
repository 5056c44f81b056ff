"""What the estimators share in turning their parameters into settings, and describing them."""

from collections.abc import Callable
from inspect import cleandoc
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from ransac_explorer.core.parameters import parameters_of

Estimator = TypeVar("Estimator")


def settings_given(estimator: Any, settings_class: type) -> dict[str, Any]:
    """The estimator's parameters that are settings, with scikit-learn's kinds of `random_state` as a seed."""
    known = parameters_of(settings_class)
    values = {name: value for name, value in vars(estimator).items() if name in known}
    if isinstance(values.get("random_state", 0), np.random.RandomState | None):
        values["random_state"] = check_random_state(estimator.random_state).randint(2**31)
    return values


def checked_marks(forced: ArrayLike | None) -> np.ndarray | None:
    if forced is None:
        return None
    marks = np.asarray(forced)
    # A mask would not say whether its rows go in or out.
    if marks.dtype.kind not in "iuf" or not np.isin(marks, (-1, 0, 1)).all():
        raise ValueError("forced must hold 1 (inlier), -1 (outlier) or 0 for each row.")
    return marks


def documented(settings_class: type, *more_lines: str) -> Callable[[Estimator], Estimator]:
    """Complete a docstring from the settings' own wording, and the attributes that a base class lists."""
    known = parameters_of(settings_class)

    def complete(estimator: Any) -> Any:
        docstrings = (base.__doc__ or "" for base in estimator.__mro__)
        attributes = next((text for text in docstrings if text.startswith("Attributes")), None)
        if attributes is None:  # as under python -OO
            return estimator
        lines = [cleandoc(estimator.__doc__), "", "Parameters", "----------"]
        for name in estimator._get_param_names():
            if name in known:
                parameter, default = known[name], getattr(estimator, name)
                lines += [f"{name} : {parameter.expected}, default={default!r}", f"    {parameter.help}"]
        estimator.__doc__ = "\n".join([*lines, *more_lines, "", cleandoc(attributes)])
        return estimator

    return complete
