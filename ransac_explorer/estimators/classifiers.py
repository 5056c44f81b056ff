"""Classification under label noise as scikit-learn classifiers."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from ransac_explorer.classify import driver
from ransac_explorer.classify import settings as names
from ransac_explorer.classify.models import LinearModel
from ransac_explorer.classify.predictor import ClassPredictor
from ransac_explorer.classify.result import COLLAPSED_SCALE
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.classify.stream import Stream
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.problem import Problem, Variable
from ransac_explorer.estimators.frames import encode_inputs, learn_inputs
from ransac_explorer.estimators.parameters import checked_marks, documented, settings_given

_documented = documented(ClassifierSettings)


class ScaleCollapseWarning(UserWarning):
    """The textbook rule's scale fell so far that it rejected a whole class."""


@dataclass(kw_only=True, repr=False, eq=False)
class LabelNoiseClassifier(ClassifierMixin, BaseEstimator):
    """Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The labels, sorted.
    suspect_mask_ : bool array of shape (n_samples,)
        The training rows whose label is more likely wrong than right.
    suspect_score_ : array of shape (n_samples,)
        The estimated chance that each label is wrong.
    suspect_ranking_ : int array of shape (n_suspects,)
        The suspect rows, the surest first.
    suggested_labels_ : array of shape (n_samples,)
        The labels, with each suspect one replaced by its row's likeliest class.
    weights_ : array of shape (n_samples,)
        The weight that each row has under the final model.
    coef_, intercept_ : arrays of shape (n_outputs, n_features) and (n_outputs,)
        A linear model's outputs, in the units of X. Two classes have one output. More have one each, or
        under the guarded rule one for each pair, in the order (0, 1), (0, 2), ..., (1, 2), ...
    chosen_ : dict
        The value taken for each `"auto"`.
    notes_ : tuple of str
        Reasons to doubt the fit.
    result_ : Classification
        The whole run, with the model after every round or epoch.
    """

    _method: ClassVar[str]

    def fit(self, X: ArrayLike, y: ArrayLike, forced: ArrayLike | None = None) -> Self:
        """Train on `X` (n_samples, n_features) and labels `y` (n_samples,) of any one type.

        `X` may be a data frame with text and date columns. `forced` (n_samples,) holds 1 for a label that
        must be trusted, -1 for a row to leave out, and 0 elsewhere.
        """
        settings = self._settings()
        inputs, variables = learn_inputs(self, X, min_rows=2)
        classes, codes = np.unique(_labels(self, y), return_inverse=True)
        problem = Problem.from_arrays(inputs, codes, variables, _target(y, classes), checked_marks(forced))
        result = driver.classify(problem, settings)
        self.__dict__.pop("_stream", None)
        self.result_ = result
        self.predictor_ = result.predictor
        self.classes_ = classes
        self.chosen_ = result.chosen
        self.notes_ = result.notes
        self.suspect_mask_ = result.suspect
        self.suspect_score_ = result.score
        self.suspect_ranking_ = result.ranking()
        self.suggested_labels_ = classes[result.suggested]
        self.weights_ = result.weights
        for note in result.notes:
            if note.code == COLLAPSED_SCALE:
                warnings.warn(str(note), ScaleCollapseWarning, stacklevel=2)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class of each row, of shape (n_samples,)."""
        inputs = encode_inputs(self, X)
        return self.classes_[self.predictor_.predict(inputs)]

    def decision_function(self, X: ArrayLike) -> Floats:
        """How far each class leads its closest rival, where 1 is on target and 0 on a boundary.

        The shape is (n_samples, n_classes), or with two classes (n_samples,), for the second.
        """
        inputs = encode_inputs(self, X)
        margins = np.full((len(inputs), len(self.classes_)), -np.inf)
        margins[:, self.predictor_.classes] = self.predictor_.margins(inputs).T
        return margins[:, 1] if len(self.classes_) == 2 else margins

    @property
    def coef_(self) -> Floats:
        return self._in_units_of_inputs()[0]

    @property
    def intercept_(self) -> Floats:
        return self._in_units_of_inputs()[1]

    def _in_units_of_inputs(self) -> tuple[Floats, Floats]:
        model, encoding = self.predictor_.model, self.predictor_.encoding
        variables = self.predictor_.variables
        if not isinstance(model, LinearModel) or any(item.kind == "category" for item in variables):
            raise AttributeError("Only a linear model of numbers has a coefficient for each input.")
        slopes = model.coefficients[:, :-1] / encoding.scales * (encoding.levels < 0)
        per_input = np.zeros((len(slopes), len(variables)))
        per_input[:, encoding.sources] = slopes
        return per_input, model.coefficients[:, -1] - slopes @ encoding.centres

    def _settings(self) -> ClassifierSettings:
        return ClassifierSettings(method=self._method, **settings_given(self, ClassifierSettings))


@dataclass(kw_only=True, repr=False, eq=False)
class OnlineClassifier(LabelNoiseClassifier):
    learning_rate: float | str = ClassifierSettings.learning_rate
    epochs: int | str = ClassifierSettings.epochs
    shuffle: bool = ClassifierSettings.shuffle
    random_state: int | np.random.RandomState | None = ClassifierSettings.random_state

    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """Make one pass over these rows, carrying on from any earlier training.

        The first call needs `classes`, every label that will occur. No labels are judged, so the
        attributes that have a value for each training row are removed.
        """
        settings, labels = self._settings(), _labels(self, y)
        listed = None if classes is None else np.unique(_labels(self, classes))
        variables: tuple[Variable, ...] | None
        if hasattr(self, "predictor_"):
            if listed is not None and not np.array_equal(listed, self.classes_):
                raise ValueError(f"classes={listed!r} is not the same as before: {self.classes_!r}.")
            known, predictor = self.classes_, self.predictor_
            inputs, variables, target = encode_inputs(self, X), predictor.variables, predictor.target_variable
            stream = getattr(self, "_stream", None) or self._stream_from(predictor)
        else:
            if listed is None or not 2 <= len(listed) <= driver.MAX_CLASSES:
                raise ValueError(
                    f"The first call to partial_fit needs classes: from 2 to {driver.MAX_CLASSES} labels."
                )
            inputs, variables = learn_inputs(self, X)
            known, stream = listed, Stream()
            target = _target(y, known)
        batch = Problem.from_arrays(inputs, _codes(labels, known), variables, target)
        self.predictor_ = stream.learn(batch, settings)
        self.classes_, self._stream = known, stream
        for name in _OF_ONE_FIT:
            self.__dict__.pop(name, None)
        return self

    def _stream_from(self, predictor: ClassPredictor) -> Stream:
        if len(predictor.classes) < len(self.classes_):
            raise ValueError("partial_fit cannot add a class that this model was trained without; use fit.")
        return Stream(predictor, self.result_.problem if hasattr(self, "result_") else None)


_OF_ONE_FIT = (
    *("result_", "chosen_", "notes_", "weights_", "suggested_labels_"),
    *("suspect_mask_", "suspect_score_", "suspect_ranking_"),
)


def _labels(estimator: Any, y: Any) -> np.ndarray:
    if y is None:
        raise ValueError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    # Without dtype=object, numpy would turn a NaN in a list of words into the class "nan".
    labels = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if labels.ndim != 1 or labels.dtype.kind == "c":
        labels = column_or_1d(labels, warn=True)
    if labels.dtype == object:
        missing = np.array([str(item) in _NO_LABEL and not isinstance(item, str) for item in labels], bool)
    else:
        missing = ~np.isfinite(labels) if labels.dtype.kind in "fM" else np.zeros(0, bool)
    if missing.any():
        raise ValueError(
            f"y has no label in row {missing.argmax() + 1} (NaN, infinity or None). Drop such rows."
        )
    if labels.dtype == object:
        words = sum(isinstance(item, str) for item in labels)
        if 0 < words < len(labels):
            raise ValueError("y mixes text with other labels; give them all one type.")
        labels = labels if words and not isinstance(y, list | tuple) else np.array(labels.tolist())
    if labels.dtype.kind in "fc" and type_of_target(labels) == "continuous":
        raise ValueError(
            "Unknown label type: continuous. y must hold classes; for numbers use PointWiseRANSAC."
        )
    return labels


_NO_LABEL = frozenset(("None", "nan", "inf", "-inf", "<NA>", "NaT"))


def _target(y: Any, classes: np.ndarray) -> Variable:
    name = getattr(y, "name", None)
    return Variable(name if isinstance(name, str) and name else "y", "category", tuple(map(str, classes)))


def _codes(labels: np.ndarray, classes: np.ndarray) -> Ints:
    # A model saved from a file keeps the file's order of classes, which need not be sorted.
    found, inverse = np.unique(labels, return_inverse=True)
    indices = {label: index for index, label in enumerate(classes.tolist())}
    for label in found.tolist():
        if label not in indices:
            raise ValueError(
                f"y holds the label {label!r}, which is not among the classes {list(indices)!r}."
            )
    return np.array([indices[label] for label in found.tolist()], np.intp)[inverse]


@_documented
@dataclass(kw_only=True, repr=False, eq=False)
class OLAM(LabelNoiseClassifier):
    """The optimal linear associative memory: least squares on targets of ±1, one output for each class."""

    _method = names.OLAM

    ridge: float | str = ClassifierSettings.ridge


@_documented
@dataclass(kw_only=True, repr=False, eq=False)
class ROLAM(LabelNoiseClassifier):
    """Robust OLAM: least squares, reweighted until the rows with wrong labels no longer count."""

    _method = names.ROLAM

    rule: str = ClassifierSettings.rule
    weight_function: str = ClassifierSettings.weight_function
    ridge: float | str = ClassifierSettings.ridge
    n_trials: int | str = ClassifierSettings.n_trials
    random_state: int | np.random.RandomState | None = ClassifierSettings.random_state


@_documented
@dataclass(kw_only=True, repr=False, eq=False)
class Adaline(OnlineClassifier):
    """The adaptive linear element: b += η e x for each row, on standardised inputs."""

    _method = names.ADALINE


@_documented
@dataclass(kw_only=True, repr=False, eq=False)
class Radaline(OnlineClassifier):
    """Robust Adaline: b += η w(e) e x, so a row with a large error takes a small step."""

    _method = names.RADALINE

    rule: str = ClassifierSettings.rule
    weight_function: str = ClassifierSettings.weight_function


@_documented
@dataclass(kw_only=True, repr=False, eq=False)
class KernelLMS(OnlineClassifier):
    """Radaline in a kernel's feature space, for curved boundaries.

    It is robust and quantised by default. `weight_function="constant"` and `radius=0` give the plain form.
    """

    _method = names.KERNEL_LMS

    weight_function: str = ClassifierSettings.weight_function
    kernel: str = ClassifierSettings.kernel
    kernel_width: float | str = ClassifierSettings.kernel_width
    radius: float | str = ClassifierSettings.radius
    max_centres: int = ClassifierSettings.max_centres
