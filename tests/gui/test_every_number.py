"""A seeded walk through random data and settings: all that the window shows agrees with the result."""

import math
import os
import re

import numpy as np
import pytest
from scipy.stats import binom, norm

from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.core.settings import MODEL_WISE, POINT_WISE, Settings
from ransac_explorer.datasets import Recipe, SceneRecipe
from ransac_explorer.gui.fit.replay import REFINEMENT, START, TRIALS
from ransac_explorer.gui.fit.results_picture import OWN_LIMIT
from ransac_explorer.gui.plots.area import Area
from ransac_explorer.gui.plots.marks import Band
from ransac_explorer.state.state import State
from tests.gui.calibration import as_table
from tests.gui.driving import settle

STEPS = int(os.environ.get("RANSAC_EXPLORER_WALK", "8"))
NUMBER = r"(?<![\w.])\d[\d,]*\.?\d*(?:e[+−-]?\d+)?"
CODE_NAMES = [name for name in parameters_of(Settings) if "_" in name]


def numbers(text):
    return [float(found.replace(",", "").replace("−", "-")) for found in re.findall(NUMBER, text)]


def marks(plot):
    return {mark.label: mark for mark in plot.picture.marks}


def random_state(random, paper):
    def pick(*options):
        return options[random.integers(len(options))]

    data = {"n_rows": pick(60, 150, 300), "outlier_share": pick(0.0, 0.2, 0.4, 0.6), "seed": pick(*range(99))}
    given = {
        "method": pick(POINT_WISE, MODEL_WISE),
        "outlier_fraction": pick("auto", "auto", 0.3, 0.6),
        "n_trials": pick("auto", 3, 40, 200),
        "min_support": pick("auto", "auto", 2, 0.3, 0.95),
        "inlier_probability": pick(0.95, 0.9),
        "early_stop": pick("auto", "auto", True),
        "refinement": "threshold" if paper else "mixture",
        "random_state": pick(*range(99)),
    }
    if random.random() < 0.4:
        source = SceneRecipe(pick("ring", "line", "star", "room"), n_structures=pick(1, 2, 3), **data)
        given |= {"shape": source.shape, "n_structures": source.structure_count}
    else:
        shape = pick("case-1", "case-2", "line", "surface")
        source = Recipe(shape, **data)
        given["model"] = pick("auto", "auto", "linear", "polynomial")
    given["noise"] = pick("auto", source.noise, 2 * source.noise)
    if isinstance(source, Recipe) and random.random() < 0.3:
        source = as_table(source)
    return State(source, Settings(**given), both=random.random() < 0.25)


def go(window, place):
    window.view.timeline.set_place(place)
    window.view.redraw()
    settle(window)
    return window.view.timeline.caption.text(), marks(window.view.data_plot)


def half_widths(plot, label):
    """Of the band with this label, be it around a curve or a flat shape; nothing for one in space."""
    found = [mark for mark in plot.picture.marks if mark.label == label]
    for mark in found:
        if isinstance(mark, Band):
            widths = (np.asarray(mark.high) - mark.low) / 2
        else:
            assert isinstance(mark, Area)
            out, back = np.split(np.ravel(mark.x) + 1j * np.ravel(mark.y), 2)
            widths = abs(out - back[::-1]) / 2
        yield from widths[np.isfinite(widths)]


def check_counts(window, result, other):
    view, (caption, shown) = window.view, go(window, None)
    fits = [result, other] if other else [result]
    counts = [int(mask.sum()) for item in fits for mask in (item.inlier_mask, ~item.inlier_mask)]
    assert numbers(window.status.summary.text())[: len(counts)] == numbers(caption) == counts
    labels = result.verdict.labels
    sizes = np.bincount(labels[labels >= 0], minlength=1)
    if view.data_plot.picture.solid is None:
        kept = sum(len(m.x) for name, m in shown.items() if name == "inlier" or name.startswith("structure"))
        assert [kept, len(shown["outlier"].x)] == counts[:2]
    plot = view.named_plots["refinement"]
    ends, note = plot.picture.marks[-1].y, plot.picture.note
    whose = int(numbers(note)[0]) if len(result.structures) > 1 else 0
    assert note.startswith("structure") == (len(result.structures) > 1)
    assert ends[0] == sizes[whose] == numbers(note)[-2 if other else -1]
    assert other is None or len(other.structures) > 1 or ends[1] == counts[2]
    noise = numbers(re.search(r"noise [^·/]*", view.status)[0])
    levels = [item.noise for item in result.structures] if len(result.structures) > 1 else [result.plan.noise]
    assert [noise[0], noise[-1]] == pytest.approx([min(levels), max(levels)], rel=0.006)


def check_final_band(window, result):
    """No row's verdict contradicts the band, unless a mark says so."""
    picture = window.view.data_plot.picture
    shown, rows = marks(window.view.data_plot), picture.rows
    if result.settings.paper_mode:
        assert np.allclose(list(half_widths(window.view.data_plot, "band")), result.votes.threshold)
    if isinstance(band := shown.get("band"), Band) and result.is_one_curve:
        low, high = (np.interp(rows.x, band.x, edge) for edge in (band.low, band.high))
        beyond = np.maximum(low - rows.y, rows.y - high) / (high - low)
        against = (np.where(result.inlier_mask, beyond, -beyond) > 0.011) & (rows.x >= band.x[0])
        marked = [shown[name].y for name in (OWN_LIMIT, "inputs contradict") if name in shown]
        assert np.isin(rows.y[against & (rows.x <= band.x[-1])], np.concatenate([[], *marked])).all()
        assert not (result.settings.paper_mode and OWN_LIMIT in shown)


def check_panel(window, result):
    panel, plan, settings = window.view.method_panel, result.plan, result.settings
    text = {name: numbers(line.text()) for name, line in panel.derived.values.items()}
    fields = {
        name: numbers(panel.form[name].field.text() or panel.form[name].field.placeholderText())[0]
        for name in ("outlier_fraction", "subset_size", "noise", "n_trials")
    }
    share, size = fields["outlier_fraction"] / 100, fields["subset_size"]
    assert text["t"][0] == pytest.approx(result.votes.threshold, rel=0.006)
    assert size == len(result.votes.subset(0))
    made = numbers(re.search(r"[^·/]*trials?\b", window.view.status)[0])
    assert [made[0], made[-1]] == [result.votes.n_trials, fields["n_trials"]]
    if settings.paper_mode and result.structures:
        z = norm.ppf((1 + settings.inlier_probability) / 2)
        assert text["t"][0] == pytest.approx(z * fields["noise"], rel=0.006)
    remarks = " ".join(line.text() for line in panel.derived.remarks if line.isVisible())
    if not settings.paper_mode and settings.outlier_fraction == "auto":
        flagged, said = 100 * np.mean(~result.inlier_mask), numbers(remarks.partition("structure")[0])
        parts = said if "flagged" in remarks else [flagged]
        assert parts[0] == pytest.approx(flagged, abs=0.51) and sum(parts) == pytest.approx(
            100 * share, abs=1.01
        )
    assert ("alone" in remarks) == (len(result.structures) > 1)

    # Each formula, worked out from the numbers that its tooltip has put in.
    tips = {name: line.toolTip() for name, line in panel.derived.values.items()}
    *_, spoiling, power, needed = numbers(re.search(r"= log\(1 − 0[^<]*", tips["N"])[0])
    assert (
        power == size
        and text["N"][0] == pytest.approx(needed, rel=0.05 * (needed >= 1e5))
        and spoiling == pytest.approx(plan.trial_outlier_fraction, abs=6e-4)
    )
    assert spoiling == pytest.approx(share, abs=0.002) or "rows of the others" in tips["N"]
    clean = (1 - plan.trial_outlier_fraction) ** size
    assert needed == pytest.approx(math.log(0.01) / math.log1p(-clean) if clean < 1 else 1, rel=0.05, abs=1)
    _, epsilon, alpha, _, *band, beta = numbers(re.search(r"= \(1 − [\d.][^<]*", tips["β"])[0])
    chance = band[0] * band[1] / band[2] if len(band) > 1 else 1
    assert beta == text["β"][0] == pytest.approx((1 - epsilon) * alpha + epsilon * chance, abs=0.011)
    assert len(band) == 1 or band[1] == text["t"][0]
    if text["N′"] and (count := int(text["N′"][0])) < 1e5:
        assert binom.sf(math.ceil(0.56 * count - 1e-9) - 1, count, plan.inlier_support_share) >= 0.99
    return text["t"][0]


def check_trial(window, result, threshold, trial):
    view, (caption, shown) = window.view, go(window, (TRIALS, trial))
    step, total, drawn, agreeing = numbers(caption)[:4]
    assert (step, total, drawn) == (trial + 1, result.votes.n_trials, result.plan.subset_size)
    gaps = abs(result.problem.target - result.votes.trial_curve(trial, result.problem.inputs))
    assert agreeing <= np.sum(gaps <= 1.01 * threshold)
    if not result.votes.trials.local and not result.votes.trials.data.repeated.any():
        assert agreeing >= np.sum(gaps <= 0.99 * threshold)
    assert view.data_plot.picture.solid or agreeing == len(shown["agrees"].x)
    assert np.allclose(list(half_widths(view.data_plot, "within t")), threshold, rtol=0.006)
    plotted = view.named_plots["model-supports"].picture.marks[:2]
    assert [y for mark in plotted for x, y in zip(mark.x, mark.y, strict=True) if x == trial + 1] == [
        agreeing
    ]


def check_round(window, result, threshold, index):
    view, (caption, shown) = window.view, go(window, (REFINEMENT, index - 1) if index else (START, 0))
    size = numbers(re.search(r"[\d,]+ rows?", caption)[0])[0]
    plot = view.named_plots["refinement"].picture
    assert size == plot.marks[1].y[-1] == numbers(plot.note)[-1] == result.set_sizes[index]
    assert view.data_plot.picture.solid or size == len(shown["in the set" if index else "starting set"].x)
    assert np.allclose(list(half_widths(view.data_plot, "within t")), threshold, rtol=0.006)
    if not index and result.start_name == "point-wise set":
        supports = view.supports_plot
        reaching, needed = numbers(supports.picture.note)
        assert needed == marks(supports)["H"].y == result.plan.min_support
        assert reaching == size == np.sum(supports.picture.rows.y >= needed)


@pytest.mark.parametrize("paper", [True, False], ids=["paper", "automatic"])
def test_every_count_threshold_and_band_agrees_with_the_result(window, paper):
    random, fitted = np.random.default_rng([int(os.environ.get("RANSAC_EXPLORER_SEED", "0")), paper]), 0
    for _ in range(STEPS):
        state = random_state(random, paper)
        print(state.source, state.settings, state.both)
        window.document.open(state)
        settle(window)
        assert not [name for name in CODE_NAMES if name in " ".join(window.view.notice.messages)]
        if (result := window.document.result) is None:
            assert window.view.notice.isVisible()
            continue
        fitted += 1
        check_counts(window, result, window.document.answer.details.other)
        check_final_band(window, result)
        threshold = check_panel(window, result)
        check_trial(window, result, threshold, int(random.integers(result.votes.n_trials)))
        for index in {0, int(random.integers(len(result.rounds)))}:
            check_round(window, result, threshold, index)
    assert fitted > 0.7 * STEPS
