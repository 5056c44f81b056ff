"""The one way a classifier is trained, for the estimators, the command and the window."""

import time

import numpy as np

from ransac_explorer.classify.chance import beats_chance
from ransac_explorer.classify.guarded import train_guarded
from ransac_explorer.classify.notes import notes_on
from ransac_explorer.classify.online import train_online
from ransac_explorer.classify.predictor import ClassPredictor, features_of, model_classes
from ransac_explorer.classify.result import Classification
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.classify.suspects import true_class_chances
from ransac_explorer.classify.textbook import train_textbook
from ransac_explorer.classify.training import Examples, Step, Training, some_rows
from ransac_explorer.core.arrays import Floats, Ints
from ransac_explorer.core.blas import one_blas_thread
from ransac_explorer.core.problem import FORCED_IN, FORCED_OUT, Problem
from ransac_explorer.core.run import Run
from ransac_explorer.prepare.inputs import Encoding
from ransac_explorer.prepare.survey import survey

MAX_CLASSES = 100
_SURVEY_ROWS = 4000


@one_blas_thread()
def classify(
    problem: Problem, settings: ClassifierSettings | None = None, run: Run | None = None
) -> Classification:
    """Train on `problem`, whose target is a category, and judge every label.

    A row forced out is not trained on, and one forced in keeps full weight. Raises `ValueError` for data
    that cannot be classified, and `Stopped` once `run.stop` is set.
    """
    started = time.perf_counter()
    settings, run = settings or ClassifierSettings(), run or Run()
    classes, encoding, examples = _prepare(problem)
    training = _train(_without_forced_out(examples, problem), settings, run)
    last = training.steps[-1]
    predictor = ClassPredictor(problem.variables, problem.target_variable, classes, encoding, last.model)

    margins = _margins(last, examples.features, run)
    rows, given = np.arange(problem.n_rows), problem.target.astype(np.intp)
    predicted, margin = classes[margins.argmax(axis=0)], margins[examples.classes, rows]
    chances = true_class_chances(margins, examples.classes)
    chances[examples.classes, rows] = 0
    score = chances.sum(axis=0).clip(max=1)
    rival = classes[chances.argmax(axis=0)]
    informed = beats_chance(examples, last.model, margin)
    suspect = (score > 0.5) & (margin < 0) & informed
    errors = 1 - margin if len(last.weightings) == 1 else last.errors(examples.features, examples.classes)
    weights = last.weights(errors, examples.classes)
    for mark, verdict in ((FORCED_IN, False), (FORCED_OUT, True)):
        forced = problem.forced == mark
        suspect[forced], score[forced], weights[forced] = verdict, verdict, not verdict
    suggested = np.where(problem.forced == FORCED_OUT, predicted, np.where(suspect, rival, given))

    names = [problem.target_variable.levels[level] for level in classes]
    notes = notes_on(settings, examples, names, weights, last, suspect, informed)
    return Classification(
        problem, settings, training.chosen, tuple(training.steps), predictor,
        predicted, suggested, score, suspect, margin, weights, notes, time.perf_counter() - started,
    )  # fmt: skip


@one_blas_thread()
def train(problem: Problem, settings: ClassifierSettings, run: Run) -> list[ClassPredictor]:
    """The predictor after each step of training, without the cost of judging the labels."""
    classes, encoding, examples = _prepare(problem)
    steps = _train(_without_forced_out(examples, problem), settings, run).steps
    return [
        ClassPredictor(problem.variables, problem.target_variable, classes, encoding, s.model) for s in steps
    ]


def encoding_for(problem: Problem) -> Encoding:
    """Standardises numbers by their bulk, so an extreme cell squashes nothing, and splits categories."""
    rows = some_rows(problem.n_rows, _SURVEY_ROWS)
    return survey(problem.inputs, problem.target, problem.variables, rows).straight


def _prepare(problem: Problem) -> tuple[Ints, Encoding, Examples]:
    classes = _classes_present(problem)
    kept = problem.forced != FORCED_OUT
    encoding = encoding_for(problem if kept.all() else problem.take(kept))
    features, trusted = features_of(encoding, problem.inputs), problem.forced == FORCED_IN
    return (
        classes,
        encoding,
        Examples(features, model_classes(classes, problem.target), trusted, len(classes)),
    )


def _without_forced_out(examples: Examples, problem: Problem) -> Examples:
    kept = problem.forced != FORCED_OUT
    return examples if kept.all() else examples.take(kept)


def _train(examples: Examples, settings: ClassifierSettings, run: Run) -> Training:
    run.check()
    learner = train_online if settings.online else train_guarded if settings.guarded else train_textbook
    return learner(examples, settings, run)


def _classes_present(problem: Problem) -> Ints:
    target = problem.target_variable
    if target.kind != "category":
        raise ValueError(
            f"The target '{target.name}' holds numbers, not classes. To predict a number, use fit."
        )
    if not np.isin(problem.target, np.arange(len(target.levels))).all():
        raise ValueError(f"The target '{target.name}' holds a value that is none of its classes.")
    labels = problem.target[problem.forced != FORCED_OUT].astype(np.intp)
    classes = np.bincount(labels).nonzero()[0]
    if len(classes) < 2:
        found = f"only one class, '{target.levels[classes[0]]}'" if len(classes) else "no rows"
        raise ValueError(f"The target '{target.name}' has {found}. A classifier needs rows of at least two.")
    if len(classes) > max(10, len(labels) // 2) or (len(classes) > 10 and _are_measurements(target.levels)):
        raise ValueError(
            f"The target '{target.name}' has {len(classes):,} different values in {len(labels):,} rows, so "
            "it looks continuous, or like row names. Choose a column of classes; for a number, use fit."
        )
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"The target '{target.name}' has {len(classes):,} classes; the limit is {MAX_CLASSES}. "
            "To predict a number, use fit."
        )
    return classes


def _are_measurements(levels: tuple[str, ...]) -> bool:
    try:
        return not all(float(level).is_integer() for level in levels)
    except ValueError:
        return False


def _margins(step: Step, features: Floats, run: Run) -> Floats:
    size = max(1000, 100_000_000 // (step.model.coefficients.size + 100) // 20)
    blocks = (features[start : start + size] for start in range(0, len(features), size))
    return np.hstack(list(run.serial().map(step.model.margins, blocks)))
