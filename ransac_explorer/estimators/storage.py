"""Saving a fitted estimator as JSON, and loading it again."""

import re
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

import ransac_explorer
from ransac_explorer.core.atomic import PathLike
from ransac_explorer.formats.methods import ESTIMATOR_NAMES, regresses
from ransac_explorer.formats.model import SavedModel, read_model, write_model


def save_model(estimator: Any, path: PathLike) -> None:
    """Write one of this package's fitted estimators as JSON. The file holds no verdicts and no trials."""
    of_shapes = isinstance(estimator, ransac_explorer.ShapeRANSAC)
    method = estimator.method if of_shapes else _method_of(type(estimator))
    if method is None:
        raise ValueError(
            "save_model(estimator, path) takes one of this package's estimators, "
            f"not a {type(estimator).__name__}."
        )
    check_is_fitted(estimator, "predictor_")
    settings = estimator.get_params(deep=False)
    if isinstance(settings.get("random_state"), np.random.RandomState):
        settings["random_state"] = None
    classes = estimator.classes_.tolist() if hasattr(estimator, "classes_") else None
    named = hasattr(estimator, "feature_names_in_")
    sheet = getattr(estimator, "sheet_", None)
    write_model(path, SavedModel(method, estimator.predictor_, settings, named, classes, sheet))


def load_model(path: PathLike) -> Any:
    """The estimator in a model file, ready to predict.

    From a data frame or a table it picks its inputs by name, in any order and among other columns. An array
    must hold them in the order of `predictor_.variables`.
    """
    model = read_model(path)
    if getattr(model.predictor, "of_shapes", False):
        estimator = ransac_explorer.ShapeRANSAC(method=model.method)
    else:
        estimator = getattr(ransac_explorer, ESTIMATOR_NAMES[model.method])()
    known = estimator.get_params(deep=False)
    estimator.set_params(**{name: value for name, value in model.settings.items() if name in known})
    estimator.predictor_ = model.predictor
    estimator.n_features_in_ = len(model.predictor.variables)
    if model.named_inputs:
        estimator.feature_names_in_ = np.array([item.name for item in model.predictor.variables], object)
        estimator._picks_columns_by_name = True
    if regresses(model.method):
        estimator._saved_sheet = model.sheet
    else:
        estimator.classes_ = np.array(model.classes or _labels(model.predictor.target_variable.levels))
    return estimator


def _labels(levels: tuple[str, ...]) -> list[Any]:
    """A file's classes are text; whole numbers become numbers again, as a data frame would hold them."""
    whole = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", level) for level in levels)
    return [int(level) if whole else level for level in levels]


def _method_of(kind: type) -> str | None:
    methods = {name: method for method, name in ESTIMATOR_NAMES.items()}
    ours = (base.__name__ for base in kind.__mro__ if base.__module__.startswith(__package__))
    return next((methods[name] for name in ours if name in methods), None)
