"""The contest between starts, families, sizes and noise models, all judged by one penalised likelihood."""

from collections.abc import Iterable
from dataclasses import replace
from math import comb, log2

import numpy as np

from ransac_explorer.consensus.forms import BUILT_IN, Form, asked_family, chosen
from ransac_explorer.consensus.starts import Start
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.mixture.noise import ALONG_FIT, unevenness
from ransac_explorer.mixture.polls import families_in_play
from ransac_explorer.mixture.refinement import Refinement
from ransac_explorer.mixture.rivals import alike, detour_rows
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.models.network import weight_count
from ransac_explorer.models.spline import EVEN, MAX_INTERVALS, SHARP, SMOOTH, Spline, usual_intervals

_TIE = 1.0  # nats: a later entry must win by this much, so simple models and consensus starts keep ties
_DOUBT_OF_POLYNOMIALS = 4.0  # nats by which one must beat a spline that draws another curve
_OUT_OF_REACH = 15.0  # nats behind, after a few steps, that more steps will not make up
_UNEVEN_NOISE = 4.0  # nats that a quick look must promise before a varying noise is tried
_HIDDEN_UNITS = (3, 6, 12, 20)
_MOST_WEIGHTS, _MOST_TERMS, _MOST_SPLINES = 360, 120, 80  # that are tried unasked
_SPLINE_VARIANTS = ((EVEN, 2), (SHARP, 2), (SMOOTH, 3), (EVEN, 3), (SHARP, 3))  # reach, order


class Search:
    """Adds to `entries` every refinement that it finishes. A `fine` search has a knot every few rows."""

    def __init__(self, sample: Sample, starts: list[Start], entries: list[Refinement], fine: bool) -> None:
        self.sample, self.starts, self.entries, self.fine = sample, starts, entries, fine
        self.data, self.settings, self.n_rows = sample.data, sample.settings, len(sample.y)
        self.families = families_in_play(self.data, self.settings)
        self.enough = 0.05 + 1e-4 * self.n_rows  # a step that gains fewer nats ends a refinement

    def run(self) -> Refinement:
        asked = asked_family(self.settings)
        if asked != AUTO and asked not in BUILT_IN:
            return self._finish(best_of(self._race(Form(asked, 0, self.settings.random_state), steps=4)))
        line = best_of(self._race(Form("linear")))
        finalists = [self._finish(line)]
        if self.families == {"linear"}:
            return finalists[0]
        most_splines = min(_MOST_SPLINES, self.n_rows / 12)
        # A spline is quick and supple, so it shows the other families the way even where it cannot win.
        if self.data.one_dimensional:
            finalists.append(self._finish(self._spline(line)))
        elif asked == "spline" or (any(self.data.curved) and self.data.n_features <= most_splines):
            finalists.append(self._finish(best_of(self._race(Form("spline"), line, steps=10))))
        if "polynomial" in self.families:
            finalists[1:1] = self._polynomials(best_of(finalists))
        if asked == "network" or ("network" in self.families and not self.data.one_dimensional):
            finalists += self._networks(best_of(finalists))
        self.entries[:] = [entry for entry in self.entries if entry.form.name in self.families]
        best = best_of(entry for entry in finalists if entry.form.name in self.families)
        # A family that learns its own priors has an edge of a few nats even on a plane.
        edge = 0 if self.data.one_dimensional or asked != AUTO else 4 + self.data.n_features / 2
        return finalists[0] if edge and best.score < finalists[0].score + edge else best

    def _race(self, form: Form, *parents: Refinement, steps: int = 30) -> list[Refinement]:
        """A few steps from every start. The two distinct leaders go on, and so does the most inclusive."""
        runners = [self._begin(form, start) for start in self.starts] + [old.branch(form) for old in parents]
        for runner in runners:
            runner.advance(3, self.enough)
        ranked = sorted(runners, key=lambda runner: -runner.score)
        leaders = [best_of([runner for runner in runners if not runner.start.plain] or runners)]
        leaders += [runner for runner in ranked if not alike(runner, leaders[0])][:1]
        inclusive = max(ranked, key=lambda runner: runner.fit.dof * (1 - runner.outlier_share) ** 4)
        if not any(alike(inclusive, leader) for leader in leaders):
            leaders.append(inclusive)
        leaders = [runner.advance(steps, self.enough) for runner in runners if runner in leaders]
        self.entries += leaders
        return leaders

    def _begin(self, form: Form, start: Start) -> Refinement:
        """Local trials and least squares can hold every wiggle, so their splines start supple."""
        supple_dof = min(self.n_rows / 6, MAX_INTERVALS / 3) if self.fine else 2.5 * self.n_rows**0.5
        wanted_dof = max(8, supple_dof) if start.votes.trials.local or start.plain else 8
        most_dof = max(np.count_nonzero(start.rows[self.sample.rows]) / 3, 3)
        return Refinement(self.sample, form, start, start.votes.scaled_threshold, min(wanted_dof, most_dof))

    def _spline(self, line: Refinement) -> Refinement:
        """The best of evenly stiff, smoothly adapting and sharply adapting splines, with knots enough."""
        doublings = max(round(log2(self.n_rows / 2 / usual_intervals(self.n_rows))), 0) if self.fine else 0
        leaders = self._race(Form("spline", doublings), line)
        bar = max(leader.score for leader in leaders)
        rivals = [
            leader.branch(replace(leader.form, reach=reach, order=order)).advance(3, self.enough)
            for leader in leaders
            for reach, order in _SPLINE_VARIANTS
            if leader.fit.dof > 4 and leader.score > bar - 10 - 2 * leader.fit.dof
        ]
        rivals = [rival.advance(15, self.enough) for rival in rivals if _prospect(rival) > bar - 2]
        self.entries += rivals
        best = best_of([*leaders, *rivals])
        while isinstance(best.model, Spline) and best.model.needs_knots(self.data.n_levels[0]):
            finer = best.branch(replace(best.form, size=best.form.size + 2)).advance(15, self.enough)
            if finer.score < best.score - _TIE:
                break
            best = finer
        if self.sample.order is not None and 0.03 < best.outlier_share < 0.6:
            detours = detour_rows(best, self.sample.order)
            if detours.any():
                self.entries.append(best.flipped(detours, Form("spline")).advance(15, self.enough))
        return best

    def _finish(self, entry: Refinement, steps: int = 20) -> Refinement:
        """Let the noise vary or not, and every row be good or not, as the data would rather have it."""
        options = [entry]
        if entry.varying:
            options.insert(0, entry.with_noise(None).advance(steps, self.enough))
        if entry.trusting:
            options += [option.doubting().advance(steps, self.enough) for option in options]
        elif len(self.starts) > 1:
            trusting = best_of(options).trusting_all().advance(2, self.enough)
            hopeful = _prospect(trusting) > entry.score - 5
            options.append(trusting.advance(steps, self.enough) if hopeful else trusting)
        if self.sample.held is None and self.n_rows >= 20:
            for option in [option for option in options if not option.varying]:
                options += self._varied(option, max(other.score for other in options), steps)
        self.entries += [option for option in options if option is not entry]
        return best_of(options)

    def _varied(self, entry: Refinement, bar: float, steps: int) -> list[Refinement]:
        values = np.vstack([self.sample.warped, entry.fit.fitted])
        gains = unevenness(values, entry.noise_squares(), entry.noise_weights())
        along = int(gains.argmax())
        # Noise that spans decades gains far more than its residuals under one level can show.
        within_reach = entry.score + 3 * gains[along] + 10 > bar or gains[along] > 0.3 * len(entry.weights)
        if gains[along] < _UNEVEN_NOISE or not within_reach:
            return []
        varied = entry.with_noise(ALONG_FIT if along == len(values) - 1 else along)
        varied.advance(steps, self.enough)
        return [varied, varied.doubting().advance(steps, self.enough)] if varied.trusting else [varied]

    def _polynomials(self, guide: Refinement) -> list[Refinement]:
        alone, n_curved = self.families == {"polynomial"}, sum(self.data.curved)
        most_terms = min(guide.weights.sum() / 3, _MOST_TERMS, chosen(self.settings.subset_size, np.inf))
        tried: list[Refinement] = []
        given = self.settings.degree
        for degree in range(2, 10 if alone else 6) if given == AUTO else [given]:
            n_terms = comb(n_curved + degree, degree) + self.data.n_features - n_curved
            if (n_terms > most_terms or not n_curved) and (tried or not alone):
                break
            tried.append(guide.branch(Form("polynomial", degree)).advance(2, self.enough))
        if alone:
            best = best_of(tried)
            return [self._finish(best_of(self._race(best.form, best)))]
        if not tried or best_of(tried).score < guide.score - _OUT_OF_REACH:
            return []
        best = best_of(tried).advance(30, self.enough)
        if not self.data.one_dimensional:
            self.entries.append(best)
            return [self._finish(best)]
        if guide.form.model == "spline" and best.score > guide.score - _TIE and not alike(best, guide):
            # A spline does little harm where a polynomial is right, but not the other way about.
            supple = best.branch(Form("spline")).advance(30, self.enough)
            if max(guide.score, supple.score) > best.score - _DOUBT_OF_POLYNOMIALS:
                return [supple]
        self.entries.append(best)
        return [best]

    def _networks(self, guide: Refinement) -> list[Refinement]:
        n_features, given, seed = self.data.n_features, self.settings.hidden_units, self.settings.random_state
        most = min(_MOST_WEIGHTS, guide.weights.sum() / 2)
        sizes = [units for units in _HIDDEN_UNITS if weight_count(n_features, units) <= most]
        if given != AUTO or (not sizes and self.families == {"network"}):
            sizes = [chosen(given, 1)]
        ladder: list[Refinement] = []
        for units in sizes:
            parent = best_of([guide, *ladder]).doubting()
            ladder.append(parent.branch(Form("network", units, seed)).advance(6, 10 * self.enough))
            if _promise(ladder[-1]) < max(map(_promise, ladder)) - 0.5 * ladder[-1].fit.dof:
                break
        bar = guide.score - _OUT_OF_REACH if len(self.families) > 1 else -np.inf
        if not any(_prospect(rung) >= bar for rung in ladder):
            return []
        best = self._finish(max(ladder, key=_promise).advance(15, 5 * self.enough), 4)
        best.score = max(best.score, *(rung.score for rung in ladder))
        self.entries.append(best)
        return [best]


def _prospect(entry: Refinement) -> float:
    """The score that a few more steps might bring."""
    return entry.score + 3 * max(entry.gain, 0)


def _promise(network: Refinement) -> float:
    """A score for choosing a network's size. The evidence undersells large ones, once they are averaged."""
    dof, rows = network.fit.dof, float(network.weights.sum())
    return network.score + network.fit.complexity - 1.5 * dof * rows / max(rows - dof, 1)


def best_of(entries: Iterable[Refinement]) -> Refinement:
    """The first entry that is within a tie of the highest score."""
    entries = list(entries)
    highest = max(entry.score for entry in entries)
    return next(entry for entry in entries if entry.score >= highest - _TIE)
