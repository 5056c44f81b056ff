"""Learning from batches as they come, in bounded memory."""

from dataclasses import replace

import numpy as np

from ransac_explorer.classify.driver import encoding_for
from ransac_explorer.classify.online import first_model, learn, learning_rate, weightings
from ransac_explorer.classify.predictor import ClassPredictor, features_of
from ransac_explorer.classify.settings import ClassifierSettings
from ransac_explorer.classify.training import Examples, Step
from ransac_explorer.core.problem import Problem
from ransac_explorer.core.run import Run

SETTLING_ROWS = 200


class Stream:
    """Each batch is one pass over its rows. Every batch's target must have the same levels.

    The first rows are kept, and learned afresh with each batch, until there are enough to standardise by.
    So a stream can begin with a single row.
    """

    def __init__(self, predictor: ClassPredictor | None = None, seen: Problem | None = None) -> None:
        """To carry on from a trained `predictor`, also give the rows that it has `seen`, if known."""
        self.predictor = predictor
        self._first: Problem | None = None
        self._counts = np.zeros(predictor.model.n_classes if predictor else 0, np.intp)
        if seen is not None:
            self._counts += np.bincount(seen.target.astype(np.intp), minlength=len(self._counts))

    def learn(self, batch: Problem, settings: ClassifierSettings) -> ClassPredictor:
        n_classes = len(batch.target_variable.levels)
        predictor, counts = self.predictor, self._counts
        if self._first is not None:
            inputs = np.vstack([self._first.inputs, batch.inputs])
            target = np.r_[self._first.target, batch.target]
            batch = Problem.from_arrays(inputs, target, batch.variables, batch.target_variable)
            predictor = None
        encoding = predictor.encoding if predictor else encoding_for(batch)
        labels, trusted = batch.target.astype(np.intp), np.zeros(batch.n_rows, bool)
        examples = Examples(features_of(encoding, batch.inputs), labels, trusted, n_classes)
        first = batch if predictor is None and batch.n_rows < SETTLING_ROWS else None
        if predictor is None:
            counts, model = np.zeros(n_classes, np.intp), first_model(examples, settings)
            predictor = ClassPredictor(
                batch.variables, batch.target_variable, np.arange(n_classes), encoding, model
            )
        seen, model = int(counts.sum()), predictor.model
        generator = np.random.default_rng([settings.random_state, seen])
        order = generator.permutation(batch.n_rows) if settings.shuffle else np.arange(batch.n_rows)
        before = Step(model, weightings(model, examples, settings), "")
        rate = learning_rate(settings, model, 0.5, seen)
        counts = counts + examples.counts
        self.predictor = replace(
            predictor, model=learn(before, examples, order, counts, rate, settings, Run())
        )
        self._first, self._counts = first, counts
        return self.predictor
