"""Shapes, or several curves, with nothing to set: the search, then a final fit on all the rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ransac_explorer import theory
from ransac_explorer.consensus.cache import Workspace
from ransac_explorer.consensus.history import History, Round
from ransac_explorer.consensus.plan import bounds, make_plan
from ransac_explorer.consensus.starts import Start
from ransac_explorer.consensus.votes import Votes
from ransac_explorer.core.arrays import Ints
from ransac_explorer.core.parameters import AUTO, chosen
from ransac_explorer.core.problem import FORCED_OUT
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import Settings
from ransac_explorer.mixture.automatic import fit_automatic
from ransac_explorer.mixture.likelihoods.constant import Constant
from ransac_explorer.mixture.likelihoods.protocol import KNOWN
from ransac_explorer.mixture.predictor import Predictor
from ransac_explorer.mixture.sample import Sample
from ransac_explorer.mixture.verdict import Verdict
from ransac_explorer.models.curve import Curve
from ransac_explorer.models.polynomial import LINEAR
from ransac_explorer.models.protocol import Family
from ransac_explorer.models.registry import family_of
from ransac_explorer.models.shapes.family import ShapeFamily, geometry_of
from ransac_explorer.models.spline import SPLINE
from ransac_explorer.prepare.cloud import Cloud
from ransac_explorer.structures.joint import Component, Mixture, Training
from ransac_explorer.structures.scene import Scene, Structure
from ransac_explorer.structures.search import Search
from ransac_explorer.structures.space import CurveSpace, ShapeSpace

_SEARCH_ROWS, _ROWS_FOR_ONE = 4000, 2000
# Each end moves out by this share of the side over √rows, since losing a structure's own rows past an end
# costs more than taking in some junk.
_END_MARGIN = 0.2
_FEWEST_FOR_SINGLE_CURVE = 12  # unexplained rows, below which the automatic fit is not tried on them

Found = tuple[History, Scene, Verdict]


def find_shapes(workspace: Workspace, settings: Settings, run: Run) -> Found:
    data = workspace.data
    assert isinstance(data, Cloud)
    family = ShapeFamily(geometry_of(settings.shape, data.n_features))
    rows = data.distinct_sample(_ROWS_FOR_ONE if settings.n_structures == 1 else _SEARCH_ROWS)
    if len(rows) <= family.geometry.minimal:
        raise ValueError(
            f"Too few points: {family.geometry.minimal} lie on some {family.name} whatever they are, and "
            f"there are {len(rows)} different ones."
        )
    space = ShapeSpace(data, settings, rows, run, family.geometry.across)
    search = Search(workspace, space, [family], family.trial(data, settings))
    mixture = search.run()
    if search.attempt is None:
        raise ValueError(
            f"These points hold no {family.name}: no {family.geometry.minimal + 1} of them lie near one."
        )
    return _concluded(search, mixture)


def find_curves(workspace: Workspace, settings: Settings, run: Run, single: History) -> Found | None:
    """None unless several curves explain the rows better than the `single` one, or their number was given."""
    data, asked = workspace.data, settings.asked_model
    sample = Sample(data, settings, _SEARCH_ROWS, run)
    families = (
        [LINEAR, *SPLINE.candidates(data, settings, data.n_usable)] if asked == AUTO else [single.family]
    )
    trial = (families[0] if families[0].extrapolates else LINEAR).trial(data, settings)

    def from_single_curve(rows: Ints, votes: Votes) -> Iterator[tuple[Family, Start]]:
        """A straight trial follows a curve only briefly, so the automatic fit proposes a start too."""
        if len(rows) >= max(_FEWEST_FOR_SINGLE_CURVE, 2 * (data.n_features + 2)):
            problem = data.problem.take(sample.rows)
            forced = np.where(np.isin(sample.rows, rows), problem.forced, np.int8(FORCED_OUT))
            alone = replace(settings, n_structures=1, noise_model="constant", period=None, min_support=AUTO)
            history, _, verdict = fit_automatic(Workspace(replace(problem, forced=forced)), alone, run)
            members = np.zeros(data.n_rows, bool)
            members[sample.rows] = verdict.inliers
            noise = data.target_scale.scaled_length(history.plan.noise)
            yield history.family, Start("rows of the best single curve", members, votes, noise=noise)

    straight = asked != AUTO and family_of(asked) == LINEAR
    search = Search(workspace, CurveSpace(sample), families, trial, None if straight else from_single_curve)
    mixture = search.run()
    better = settings.n_structures != AUTO or mixture.evidence > single.evidence * len(sample.y)
    return _concluded(search, mixture) if len(mixture.components) > 1 and better else None


def _concluded(search: Search, mixture: Mixture) -> Found:
    space, settings, data = mixture.space, search.settings, mixture.space.data
    mixture, growth = mixture.on_all_rows()
    structures = tuple(_structure(item, growth) for item in mixture.components)
    junk = float(mixture.n_junk / mixture.space.volume)
    problem = data.problem
    errors = 1.0 if problem.errors is None else problem.relative_errors()
    first = mixture.components[0] if structures else search.attempt
    assert first is not None
    scene, verdict = Scene.of(_structure(first, growth).predictor, structures, junk, space.ranks).labelled(
        problem.inputs, problem.target, problem.forced, errors, settings.false_discovery_rate
    )
    if scene.structures:
        first = mixture.components[[item.extent for item in structures].index(scene.structures[0].extent)]
        search.return_to(first.start.votes)
    votes, design = search.poll.votes, search.trials.design
    flagged = np.count_nonzero(~verdict.inliers & data.usable) / data.n_usable
    found = max(1 - sum(item.count for item in mixture.components) / len(first.intensity), flagged)
    share = chosen(settings.outlier_fraction, min(float(found), 0.99))
    own = scene.structures[0].size / max(int(verdict.inliers.sum()), 1) if scene.structures else 1.0
    # To a trial of one structure, the rows of the others are outliers too.
    spoiling = share if own == 1 else min(1 - (1 - share) * own, 0.99)
    noise = chosen(settings.noise, first.variance**0.5 * data.target_scale.scale)
    numbers = bounds(data, settings, design, spoiling, float(noise), votes.threshold)
    numbers["outlier_fraction"] = share
    plan = make_plan(
        data,
        first.family,
        design,
        noise_model=Constant.name,
        n_trials=search.poll.planned,
        min_support=search.min_support,
        early_stop=False,
        pretest=search.poll.pretest,
        **numbers,
    )
    start = replace(first.start, votes=votes)
    if first.start.votes is not votes and not scene.structures:
        start = replace(start, name=f"{start.name}, from an earlier count")
    return History(first.family, plan, start, tuple(map(_round, first.rounds)), start.notes), scene, verdict


def _structure(component: Component, growth: float) -> Structure:
    last = component.rounds[-1]
    space, data = last.space, last.space.data
    dof = KNOWN if space.given_variance else max(space.across * component.count * growth - last.fit.dof, 1.0)
    curve = Curve(last.family.encoding(data), last.fit.model, data.target_scale)
    variables, target = data.problem.variables, data.problem.target_variable
    predictor = Predictor(
        variables,
        target,
        curve,
        data.domain,
        Constant(component.variance, dof),
        None,
        side=space.settings.side,
    )
    rates = tuple(density * component.count for density in component.extent.densities)
    extent = component.extent.lengthened(_END_MARGIN / component.count**0.5)
    return Structure(predictor, extent, (rates[0], rates[1]), 0, last.fit.dof)


def _round(training: Training) -> Round:
    space, fit, data = training.space, training.fit, training.space.data
    scale = data.target_scale.scale
    trained = training.weights >= 0.5
    residuals = (space.y - fit.fitted)[trained]
    return Round(
        Curve(training.family.encoding(data), fit.model, data.target_scale),
        round(len(residuals) * data.n_usable / len(trained)),
        float(residuals @ residuals / max(len(residuals), 1)) ** 0.5 * scale,
        theory.distance_threshold(training.variance**0.5, space.settings.inlier_probability) * scale,
        trained,
        space.rows,
        fit.dof,
    )
