"""What each lesson says, and each answer that it gives, is what the engine does.

A general claim is checked on other data and other draws too. One about the picture on show is checked on the
lesson's own data, and again with every value nudged by more than any processor's rounding.
"""

import itertools
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import pytest

from ransac_explorer import theory
from ransac_explorer.classify.driver import classify
from ransac_explorer.classify.evaluation import balanced_accuracy, confusions
from ransac_explorer.consensus.paper import MAX_ROUNDS
from ransac_explorer.consensus.plain import plain_fit
from ransac_explorer.consensus.what_if import chosen_trial, waits_for_clean_subsets
from ransac_explorer.fit import fit
from ransac_explorer.gui.plots.solid import Camera
from ransac_explorer.lessons import course_terms, lesson_files
from ransac_explorer.lessons.changes import Change, PlacedRecord
from ransac_explorer.lessons.lecture import course
from ransac_explorer.lessons.measures import MEASURES, Attempt
from ransac_explorer.lessons.questions import Goal
from tests.gui.teaching import uses

LESSONS = {lesson.name: lesson for lesson in course().lessons}
NEAR, LOST = 0.1, 0.2  # true error of a curve that looks right, and of one that plainly is not
OTHER_SEEDS, NUDGES = (101, 102, 103, 104), (1, 2)


@dataclass(frozen=True)
class Given:
    """A lesson, on the data and draws of another `seed`, or with its values nudged."""

    name: str
    seed: int | None = None
    nudge: int = 0

    def at(self, change=None, data=None, **settings):
        state = (change or Change()).applied_to(LESSONS[self.name].project.state)
        if self.seed is not None:
            data, settings = {"seed": self.seed, **(data or {})}, {"random_state": self.seed, **settings}
        state = Change(data=data or {}, settings=settings).applied_to(state)
        rows, random = state.rows(), np.random.default_rng(self.nudge)
        if self.nudge:
            inputs = rows.problem.inputs * random.normal(1, 1e-6, rows.problem.inputs.shape)
            rows = replace(rows, problem=replace(rows.problem, inputs=inputs))
        solve = classify if LESSONS[self.name].project.classifies else fit
        return Seen(
            rows, solve(rows.problem, state.settings), change.display.get("picked") if change else None
        )

    def shown(self, number):
        return self.at(LESSONS[self.name].script.demonstration[number])

    def solved(self, number=0):
        return self.at(question(self.name, number).solution)


@dataclass(frozen=True)
class Seen:
    rows: object
    result: object
    picked: list | None

    @property
    def good(self):
        return ~self.rows.true_outliers

    @property
    def error(self):
        return self.rows.sample.rmse(self.result.predictor)

    @property
    def starting_error(self):
        return self.rows.sample.rmse(self.result.rounds[0].curve)

    @cached_property
    def plain(self):
        return plain_fit(self.result.problem, self.result.family)

    @property
    def plain_error(self):
        return self.rows.sample.rmse(self.plain)

    @property
    def clean(self):
        votes = self.result.votes
        return np.array([self.good[votes.subset(trial)].all() for trial in range(votes.n_trials)])

    @property
    def needed(self):
        return theory.model_wise_trials(1 - self.good.mean(), self.result.plan.subset_size, 0.99)

    def support_of(self, rows):
        return int(chosen_trial(self.result.votes, np.array(rows)).model_supports[0])

    def measured(self, name):
        own = self.support_of(self.picked) if self.picked else None
        return MEASURES[name].of(Attempt(self.rows, self.result, own))


def on_show(name):
    return [Given(name, nudge=nudge) for nudge in (0, *NUDGES)]


def in_general(name):
    return [Given(name, seed) for seed in (None, *OTHER_SEEDS)]


def question(name, number=0):
    return LESSONS[name].script.questions[number]


@cache
def prose(name):
    script = LESSONS[name].script
    asked = [(one.ask, one.why, *getattr(one, "options", ())) for one in script.questions]
    parts = script.title, script.text, script.task, *(one.caption for one in script.demonstration)
    return " ".join(" ".join([*parts, *itertools.chain(*asked)]).split())


def says(name, *phrases):
    return all(phrase in prose(name) for phrase in phrases)


def test_the_course_is_whole_and_every_lesson_has_its_test():
    assert len(LESSONS) >= 20 and len({lesson.script.chapter for lesson in LESSONS.values()}) >= 5
    files = set(lesson_files().values())
    assert files == set(next(iter(files)).parent.iterdir())
    assert all(lesson.script.questions for lesson in LESSONS.values())
    assert {f"test_{name.replace('-', '_')}" for name in LESSONS} <= set(globals())


def test_no_term_is_used_before_the_lesson_that_explains_it():
    unexplained = set(course_terms())
    for name, lesson in LESSONS.items():
        assert set(lesson.script.terms) <= unexplained
        assert all(uses(term, prose(name)) for term in lesson.script.terms), name
        unexplained -= set(lesson.script.terms)
        assert not [term for term in (*unexplained, "RMSE") if uses(term, prose(name))], name


@pytest.mark.parametrize(
    "name", [n for n in LESSONS if any(isinstance(q, Goal) for q in LESSONS[n].script.questions)]
)
def test_a_goal_is_not_met_until_its_solution_is_shown(name):
    (goal,) = (one for one in LESSONS[name].script.questions if isinstance(one, Goal))
    # Rows to click belong to the lesson's own data.
    for given in on_show(name) + in_general(name)[1:] * (goal.measure != "own-lead"):
        assert not goal.is_met(given.at(goal.setup).measured(goal.measure)), given
        assert goal.is_met(given.at(goal.solution).measured(goal.measure)), given


def test_least_squares():
    for given in in_general("least-squares"):
        seen = given.at()
        (x,), y = seen.rows.problem.inputs.T, seen.rows.problem.target
        assert np.allclose(seen.plain.predict(x[:, None]), np.polyval(np.polyfit(x, y, 1), x), atol=1e-3)
        assert seen.plain_error < 0.25 and seen.result.inlier_mask.all()
    for given in on_show("least-squares"):
        moved = given.shown(0)
        squares = (moved.rows.problem.target - moved.plain.predict(moved.rows.problem.inputs)) ** 2
        assert squares[8] > 0.6 * squares.sum()
    assert question("least-squares").answer == 3**2


def test_one_point():
    for given in in_general("one-point"):
        far, closer, mended = given.at(), given.shown(0), given.shown(1)
        assert np.flatnonzero(~far.result.inlier_mask).tolist() == [10] and mended.result.inlier_mask.all()
        assert far.plain_error > closer.plain_error > NEAR > far.error
        assert far.error == pytest.approx(closer.error, abs=1e-3)
        assert mended.error == pytest.approx(mended.plain_error, abs=1e-3)
        farther = given.at(Change(edits=PlacedRecord([10], [[1.64, -3400]])))
        assert farther.plain_error > 100 and farther.error == pytest.approx(far.error, abs=1e-3)
    assert question("one-point").answer.startswith("Only least squares")


def test_many_outliers():
    for given in in_general("many-outliers"):
        opening, none, half, many = given.at(), given.shown(0), given.shown(1), given.solved()
        assert max(opening.error, none.error, none.plain_error, half.error, many.error) < NEAR
        assert min(opening.plain_error, half.plain_error, many.plain_error) > 1.5 * NEAR
        assert many.plain_error == pytest.approx(opening.plain_error, rel=0.35)
    assert question("many-outliers").answer.startswith("No")


def spread_beats_huddled(seen, size):
    """Among subsets of inliers, the support of the widest third against that of the narrowest."""
    points, random = seen.result.problem.inputs, np.random.default_rng(0)
    subsets = [random.choice(np.flatnonzero(seen.good), size, replace=False) for _ in range(45)]
    subsets.sort(key=lambda rows: min(np.hypot(*(a - b)) for a, b in itertools.combinations(points[rows], 2)))
    supports = list(map(seen.support_of, subsets))
    return np.mean(supports[-15:]) > 1.15 * np.mean(supports[:15])


def test_two_points():
    for given in on_show("two-points"):
        astray, huddled = given.shown(0), given.shown(1)
        assert astray.good[astray.picked].tolist() == [True, False] and huddled.good[huddled.picked].all()
        assert max(astray.measured("own-lead"), huddled.measured("own-lead")) < -8
        assert astray.result.votes.n_trials == 5 and given.solved().measured("own-lead") > 3
    assert all(spread_beats_huddled(given.at(), 2) for given in in_general("two-points"))


def test_one_trial():
    for given in in_general("one-trial"):
        seen = given.at(n_trials=200)
        supports = seen.result.votes.model_supports
        assert seen.result.plan.subset_size == 2 and 0.15 < seen.clean.mean() < 0.35
        assert np.median(supports[~seen.clean]) < 0.5 * np.median(supports[seen.clean])
        assert np.array_equal(seen.result.start, seen.result.votes.consensus(supports.argmax()))
        assert given.at().result.inlier_mask[seen.good].mean() > 0.8
    assert "do not agree" in question("one-trial").answer


def test_refit():
    for given in on_show("refit"):
        seen = given.at()
        assert ["Trials", seen.result.votes.best_trial] == LESSONS["refit"].project.display["place"]
        off = np.abs(seen.result.verdict.residuals)
        assert off[seen.result.start].max() < 0.25 * off.max()
        assert seen.result.inlier_mask.sum() > 1.5 * seen.result.start.sum()
    for given in in_general("refit"):
        seen = given.at(n_trials=20)
        assert seen.good[seen.result.start].mean() > 0.8 and seen.result.inlier_mask[seen.good].mean() > 0.85
    assert "left out" in question("refit").answer


def test_three_points():
    for given in on_show("three-points"):
        huddled, spread = given.shown(0), given.solved()
        assert huddled.good[huddled.picked + spread.picked].all() and huddled.result.votes.n_trials == 10
        assert huddled.measured("own-lead") < -8 and spread.measured("own-lead") > 8
    for given in in_general("three-points"):
        seen = given.at()
        assert spread_beats_huddled(seen, 3) and seen.result.plan.subset_size == 3
        observed = 100 / waits_for_clean_subsets(seen.result.votes, seen.good, 4000).mean()
        assert question("three-points", 1).miss(f"{observed}") == 0


def test_choosing_sigma():
    for given in in_general("choosing-sigma"):
        narrow, right, wide = given.at(), given.solved(), given.shown(0)
        assert narrow.result.plan.threshold == pytest.approx(1.96 * narrow.result.plan.noise, rel=1e-3)
        assert narrow.result.inlier_mask[narrow.good].mean() < 0.5
        assert right.result.inlier_mask[right.good].mean() == pytest.approx(0.95, abs=0.045)
        assert (
            right.result.inlier_mask[~right.good].any() and wide.result.inlier_mask[~wide.good].mean() > 0.2
        )
    assert says("choosing-sigma", f"made with σ = {right.rows.sample.recipe.noise}")


def follows_the_formula(seen):
    waits = waits_for_clean_subsets(seen.result.votes, seen.good, 400)
    counts = np.arange(1, seen.needed + 1)
    predicted = 1 - (1 - seen.good.mean() ** seen.result.plan.subset_size) ** counts
    return np.abs((waits <= counts[:, None]).mean(axis=1) - predicted).max() < 0.11


def test_how_many_trials():
    for given in in_general("how-many-trials"):
        seen = given.at(), given.shown(0), given.solved(0), given.solved(1)
        assert [one.needed for one in seen] == [17, 113, question("how-many-trials").answer, 17]
        assert all(map(follows_the_formula, seen))
    assert says("how-many-trials", "needs 17 trials", "113 trials")
    assert question("how-many-trials", 1).answer == "The same number"


def test_subset_size():
    for given in in_general("subset-size"):
        seen = given.at(), given.shown(0), given.shown(1)
        assert [one.needed for one in seen] == [17, 72, 588] and all(map(follows_the_formula, seen))
    assert says("subset-size", "from 17", "N is 72", "N is 588")
    assert question("subset-size").answer == given.solved().needed == pytest.approx(2 * 588, abs=2)


def test_two_structures():
    for given in in_general("two-structures"):
        one, two, three = given.at(), given.shown(0), given.shown(1)
        truth = one.rows.sample.labels
        found = np.bincount(truth[one.result.inlier_mask & one.good], minlength=2)
        assert found.max() > 55 and found.min() < 30
        assert two.rows.sample.mislabelled(two.result.verdict.labels) < 0.17
        sizes = [item.size for item in three.result.structures]
        assert len(sizes) == 3 and sizes[2] < 0.5 * sizes[1]
        assert question("two-structures").answer == pytest.approx(100 * np.mean(truth != 0))


def test_plane():
    for given in in_general("plane"):
        seen = given.at()
        assert seen.result.plan.subset_size == 3 and seen.measured("judged-rightly") > 0.9
        assert seen.needed == Given("three-points").at().needed == 35
    normal = Given("plane").at().result.structures[0].parameters["normal"]
    away = Camera(*LESSONS["plane"].script.demonstration[0].display["camera"]).directions[2]
    assert abs(normal @ away) < 0.02 and question("plane").answer == "Neither"


def test_many_inputs():
    for given in in_general("many-inputs"):
        five, fifteen = given.at(), given.shown(0)
        assert (five.result.plan.subset_size, fifteen.result.plan.subset_size) == (6, 16)
        assert (five.needed, fifteen.needed) == (24, 458) and max(five.error, fifteen.error) < NEAR
    thirty = given.at(data={"n_inputs": 30}, n_trials=5)
    assert thirty.result.plan.subset_size == question("many-inputs").answer and thirty.needed > 30_000
    assert says("many-inputs", "from 24 to 458")


def test_networks():
    for given in in_general("networks"):
        seen = given.at()
        assert (
            seen.error < NEAR < LOST < seen.plain_error
            and given.at(model="linear", hidden_units="auto").error > LOST
        )
        supports = seen.result.votes.model_supports
        assert np.median(supports) < 0.6 * seen.good.sum() and supports.max() > 0.8 * seen.good.sum()
        observed = 100 / waits_for_clean_subsets(seen.result.votes, seen.good, 2000).mean()
        assert observed == pytest.approx(question("networks").answer, abs=0.5)
    for given in on_show("networks"):
        seen, (_, shown) = given.at(), LESSONS["networks"].script.demonstration[1].display["place"]
        supports = seen.result.votes.model_supports
        assert not seen.clean[0] and supports[shown] > 0.97 * supports.max()
    assert question("networks").miss(f"{100 * 0.6**7}") == 0


def widest_gap(seen, trial):
    x = seen.rows.problem.inputs[:, 0]
    return np.diff(np.sort([x.min(), *x[seen.result.votes.subset(trial)], x.max()])).max()


def test_buckets():
    for given in in_general("buckets"):
        five, one = given.at(), given.at(n_buckets=1)
        gaps = [np.mean([widest_gap(seen, trial) for trial in range(169)]) for seen in (five, one)]
        waits = [waits_for_clean_subsets(seen.result.votes, seen.good, 2000).mean() for seen in (five, one)]
        assert gaps[0] < 0.85 * gaps[1] and waits[0] == pytest.approx(waits[1], rel=0.2)
    seen, gapped = Given("buckets").at(), LESSONS["buckets"].script.demonstration[1]
    for trial in range(6):
        x = seen.rows.problem.inputs[seen.result.votes.subset(trial), 0]
        assert np.histogram(x, seen.result.votes.bucket_edges)[0].all()
    assert widest_gap(Given("buckets").at(gapped), gapped.display["place"][1]) > 1.7
    assert "covers" in question("buckets").answer


def test_votes():
    for given in in_general("votes"):
        seen = given.at()
        votes, problem = seen.result.votes, seen.rows.problem
        assert seen.clean.mean() < 0.1 and seen.error < NEAR
        assert np.array_equal(seen.result.start, votes.point_supports >= seen.result.plan.min_support)
        assert np.abs(problem.target - seen.rows.truth(problem.inputs))[seen.result.start].max() < 0.6
        spoiled = sum(votes.consensus(trial).astype(int) for trial in np.flatnonzero(~seen.clean))
        assert spoiled[seen.good].mean() > 2 * spoiled[~seen.good].mean()
    for given in on_show("votes"):
        seen, followed = given.at(), LESSONS["votes"].project.display["selection"]
        good, bad = seen.result.votes.point_supports[followed]
        assert seen.good[followed].tolist() == [True, False] and good > seen.result.plan.min_support > 2 * bad
    assert "part of the curve" in question("votes").answer


def test_choosing_h():
    for given in in_general("choosing-h"):
        low = given.at()
        assert low.result.start.mean() > 0.98 and low.starting_error > 0.85 * low.plain_error > LOST
        assert all(given.at(min_support=votes).starting_error < NEAR for votes in (30, 40))
        assert given.at(min_support="median").result.start.mean() == pytest.approx(0.5, abs=0.04)
    for given in on_show("choosing-h"):
        high = given.shown(0)
        assert high.starting_error > LOST
        assert np.diff(np.sort(high.rows.problem.inputs[high.result.start, 0])).max() > 1


def test_refinement():
    for given in on_show("refinement"):
        seen, better = given.at(), given.shown(0)
        assert seen.result.start.sum() < 50 and seen.good[seen.result.start].mean() > 0.9
        assert seen.starting_error > LOST > NEAR > max(seen.error, better.error)
        assert len(better.result.rounds) <= 4 < len(seen.result.rounds)
        assert abs(seen.result.inlier_mask.sum() - 300) < 20
        assert given.solved().error > LOST and len(given.solved().result.rounds) < MAX_ROUNDS
    assert all(given.shown(0).error < NEAR for given in in_general("refinement"))
    assert question("refinement").answer.startswith("No")


def test_two_algorithms():
    failures = np.zeros(2)
    for given in in_general("two-algorithms"):
        point_wise, model_wise = given.at(), given.at(method="model-wise")
        assert np.array_equal(point_wise.result.votes.model_supports, model_wise.result.votes.model_supports)
        assert np.count_nonzero(point_wise.result.start != model_wise.result.start) > 20
        assert max(point_wise.error, model_wise.error) < NEAR
        for draws in range(3):
            few = (
                given.at(n_trials=4, method=method, random_state=draws)
                for method in ("point-wise", "model-wise")
            )
            failures += [seen.error > LOST for seen in few]
    assert failures[0] < failures[1] and "no trial" in question("two-algorithms").answer
    for given in on_show("two-algorithms"):
        assert not given.shown(0).clean.any()
        assert given.shown(0).error < NEAR < LOST < given.at(n_trials=4, method="model-wise").error


def test_breakdown():
    held = []
    for given in in_general("breakdown"):
        opening, sixty, gone = given.at(), given.shown(0), given.shown(1)
        assert sixty.error < 0.15 and gone.error > LOST
        plans = opening.result.plan, sixty.result.plan
        chances = [theory.point_wise_breakdown(0.4, plan.min_support, 169, 0.12, 1.0) for plan in plans]
        assert plans[1].min_support < plans[0].min_support and chances[1] > 10 * chances[0]
        held.append(given.at(question("breakdown").setup).error < 0.15)
    assert sum(held) >= 4 and question("breakdown").answer.startswith("A near miss")
    assert says("breakdown", f"a {theory.model_wise_breakdown(0.6, 7, 169):.0%} chance")


def test_map():
    for given in in_general("map"):
        supports = [given.at(noise=noise).result.votes.point_supports for noise in (0.03, 0.12, 0.4)]
        assert (np.diff(supports, axis=0) >= 0).all() and (np.diff(np.max(supports, axis=1)) > 10).all()
        assert all(given.at(noise=a, min_support=b).error < NEAR for a, b in ((0.1, 25), (0.15, 45)))


def test_automatic():
    for given in in_general("automatic")[:3]:
        paper, chosen = given.at(), given.solved()
        assert paper.rows.sample.recipe.noise == pytest.approx(3 * paper.result.plan.noise)
        assert paper.result.inlier_mask[paper.good].mean() < 0.6
        assert chosen.result.plan.noise == pytest.approx(0.15, rel=0.15)
        problem, kept = chosen.rows.problem, chosen.result.inlier_mask & ~chosen.good
        assert np.abs(problem.target - chosen.rows.truth(problem.inputs))[kept].max() < 4 * 0.15


def test_equations():
    def terms(seen):
        return {item.name: item for item in seen.result.predictor.coefficients}

    for given in in_general("equations"):
        opening, half, more = given.at(), given.shown(0), given.solved()
        for seen in (opening, half):
            assert terms(seen)["height"].value == pytest.approx(2, abs=0.15)
            assert terms(seen)["width"].value == pytest.approx(0.3, abs=0.03)
        assert np.ptp(half.plain.predict(half.rows.sample.X_test)) < 0.9 * terms(half)["height"].value
        ratio = terms(more)["height"].standard_error / terms(opening)["height"].standard_error
        assert ratio == pytest.approx(0.5, abs=0.12) and question("equations").answer == "It halves"


def test_sensor():
    for given in in_general("sensor")[:3]:
        seen = given.at()
        faults, y = dict(seen.result.verdict.faults), seen.rows.problem.target
        assert seen.result.predictor.curve.periods[0] == pytest.approx(1, rel=0.01)
        assert np.diff(seen.rows.problem.inputs[:2, 0]) == pytest.approx(1 / 24)
        assert len(faults["stuck"]) > 30 and len(faults["shifted"]) > 50
        assert y[seen.good].min() < np.median(y[faults["stuck"]]) < y[seen.good].max()
    assert question("sensor").answer == "No"


def test_labels():
    for given in in_general("labels"):
        one_sided, none, both = (
            seen.measured("accuracy") for seen in (given.at(), given.shown(0), given.solved())
        )
        assert none == pytest.approx(0.98, abs=0.015) and both > none - 0.02 and one_sided < none - 0.08
    assert question("labels").answer == "40% of A"


def accuracies(seen):
    steps = [seen.result.predictor_at(step) for step in range(len(seen.result.steps))]
    return [balanced_accuracy(counts) for counts in confusions(steps, seen.rows.sample.held_out)]


def test_wrong_labels():
    for given in in_general("wrong-labels"):
        seen = given.at()
        by_round = accuracies(seen)
        assert given.at(method="olam").measured("accuracy") < 0.87 and by_round[-1] > 0.96
        assert by_round[0] < by_round[1] < by_round[2] and by_round[0] < 0.87
        assert seen.result.weights[~seen.good].max() < 0.05
    assert question("wrong-labels").answer.startswith("A better boundary")


def test_collapsing_scale():
    for given in in_general("collapsing-scale"):
        seen = given.at()
        scales = [step.weightings[0].scale for step in seen.result.steps]
        assert seen.good.all() and np.mean(seen.rows.problem.target == 0) == 0.9
        assert scales[-1] < 0.01 * scales[0] and accuracies(seen)[-1] == 0.5
