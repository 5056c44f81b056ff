"""The contest between starts, families, sizes and noise models, all judged by one penalised likelihood."""

from collections.abc import Iterable
from math import comb

import numpy as np

from ransac_explorer.consensus.forms import BUILT_IN, Form, asked_family
from ransac_explorer.consensus.mixture import Refinement, Sample
from ransac_explorer.consensus.noise import ALONG_FIT, unevenness
from ransac_explorer.consensus.starts import Start
from ransac_explorer.core.parameters import AUTO
from ransac_explorer.models.network import weight_count

_TIE = 1.0  # nats: a later entry must win by this much, so simple models and consensus starts keep ties
_HIDDEN_UNITS = (3, 6, 12, 20)
_MOST_WEIGHTS = 360


class Search:
    """`entries` holds every refinement that was run to its end."""

    def __init__(self, sample: Sample, starts: list[Start], families: set[str]) -> None:
        self.sample, self.starts, self.families = sample, starts, families
        self.data, self.settings = sample.data, sample.settings
        self.entries: list[Refinement] = []
        self.enough = 0.05 + 5e-5 * len(sample.y)

    def run(self) -> Refinement:
        asked, seed = asked_family(self.settings), self.settings.random_state
        if asked != AUTO and asked not in BUILT_IN:
            return self._finish(self._race(Form(asked, 0, seed), self.starts, steps=6))
        line = self._race(Form("linear"), self.starts)
        if asked == "linear" or self.families == {"linear"}:
            return self._finish(line)
        guide = line
        if self.data.one_dimensional or self._worth_splines():
            guide = self._race(Form("spline"), self.starts, line)
        finalists = [self._finish(line)] if asked == AUTO else []
        if guide is not line:
            guide = self._finish(guide)
        leader = best_of([*finalists, guide])
        if "polynomial" in self.families:
            finalists += self._polynomials(leader)
        if "spline" in self.families and (guide is not line or asked == "spline"):
            finalists.append(
                guide if guide is not line else self._finish(self._race(Form("spline"), self.starts))
            )
        if "network" in self.families and (asked == "network" or not self.data.one_dimensional):
            finalists += self._networks(best_of([leader, *finalists]))
        self.entries = [entry for entry in self.entries if entry.form.name in self.families]
        return best_of(finalists)

    def _worth_splines(self) -> bool:
        return any(self.data.curved) and self.data.n_features <= 80 and len(self.sample.y) >= 30

    def _begin(self, form: Form, start: Start) -> Refinement:
        sample = self.sample
        count = np.count_nonzero(start.rows[sample.rows])
        supple = start.votes.trials.local or start.name == "all rows"
        first_dof = max(8, round(2.5 * len(sample.y) ** 0.5)) if supple else 8
        refinement = Refinement(
            sample, form, start, start.votes.scaled_threshold, min(first_dof, max(count // 3, 3))
        )
        refinement.step(reweigh=False)
        return refinement

    def _race(self, form: Form, starts: list[Start], *parents: Refinement, steps: int = 30) -> Refinement:
        """A few steps from every start, then the leaders go on to the end."""
        runners = [self._begin(form, start).advance(3, self.enough) for start in starts]
        runners += [parent.branch(form, 6).advance(3, self.enough) for parent in parents]
        leaders = sorted(runners, key=lambda runner: -runner.score)[:3]
        runners = [runner.advance(steps, self.enough) for runner in runners if runner in leaders]
        self.entries += runners
        return best_of(runners)

    def _finish(self, winner: Refinement) -> Refinement:
        """Let the noise vary, or every row be good, if the data would rather have it so."""
        options = [winner]
        if winner.outlier_share < 0.6 and len(self.starts) > 1:
            options.append(winner.trusting_all().advance(12, self.enough))
        if self.sample.held is None and len(self.sample.y) >= 20 and not winner.varying:
            for option in options[:]:
                values = np.vstack([self.sample.warped, option.fit.fitted])
                gains = unevenness(values, option.noise_squares(), option.weights)
                if gains.max() > 3.5:
                    along = int(gains.argmax())
                    varied = option.with_varying_noise(ALONG_FIT if along == len(values) - 1 else along)
                    varied.advance(5, self.enough)
                    if varied.trusting:
                        options.append(varied.branch().advance(15, self.enough))
                        varied.trusting, varied.gain = False, np.inf
                    options.append(varied.advance(20, self.enough))
        self.entries += options[1:]
        return best_of(options)

    def _polynomials(self, guide: Refinement) -> list[Refinement]:
        n_curved, given = sum(self.data.curved), self.settings.degree
        degrees = [given] if given != AUTO else range(2, 9 if self.families == {"polynomial"} else 6)
        tried: list[Refinement] = []
        for degree in degrees:
            n_terms = comb(n_curved + degree, degree) + self.data.n_features - n_curved
            too_large = (
                n_terms > min(guide.weights.sum() / 3, 120) or not n_curved or n_terms > self._subset_limit()
            )
            if too_large and (tried or self.families != {"polynomial"}):
                break
            tried.append(guide.branch(Form("polynomial", degree)).advance(2, self.enough))
        if not tried:
            return []
        best = best_of(tried)
        if self.families == {"polynomial"}:
            return [self._finish(self._race(best.form, self.starts, best))]
        if best.score < guide.score - 15:
            return []
        self.entries.append(best.advance(30, self.enough))
        return [self._finish(best)]

    def _subset_limit(self) -> float:
        return np.inf if self.settings.subset_size == AUTO else self.settings.subset_size

    def _networks(self, guide: Refinement) -> list[Refinement]:
        n_features, given, seed = self.data.n_features, self.settings.hidden_units, self.settings.random_state
        most = min(_MOST_WEIGHTS, guide.weights.sum() / 2)
        sizes = [units for units in _HIDDEN_UNITS if weight_count(n_features, units) <= most]
        if given != AUTO or (not sizes and self.families == {"network"}):
            sizes = [given if given != AUTO else 1]
        best = None
        for units in sizes:
            grown = best_of([guide, best] if best else [guide]).branch(Form("network", units, seed))
            grown.advance(6, 10 * self.enough)
            if best and grown.score < best.score + _TIE:
                break
            best = grown
        if best is None:
            return []
        self.entries.append(best.advance(6, 10 * self.enough))
        return [best]


def best_of(entries: Iterable[Refinement]) -> Refinement:
    """The first entry that is within a tie of the highest score."""
    entries = list(entries)
    highest = max(entry.score for entry in entries)
    return next((entry for entry in entries if entry.score >= highest - _TIE), entries[0])
