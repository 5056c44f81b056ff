"""What each study runs, and how it scores."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from ransac_explorer import PointWiseRANSAC, datasets, theory
from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.core.problem import FORCED_OUT
from ransac_explorer.core.run import Run
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.study import medical
from ransac_explorer.study.building import BuildingData
from ransac_explorer.study.catalog import STUDIES, Options, make_study
from ransac_explorer.study.draws import Generated, OwnData
from ransac_explorer.study.failures import SHARES, Failures, failure_limit
from ransac_explorer.study.methods import Method, all_methods
from ransac_explorer.study.public_data import BUILDING, MEDICAL, read_sets
from ransac_explorer.study.quantities import QUANTITIES
from ransac_explorer.study.results import Results, wilson_interval
from ransac_explorer.study.running import run_study
from ransac_explorer.study.scoring import precision_and_recall, trimmed_rmse
from ransac_explorer.study.sweep import UserSweep


def sweep(varied, values=None, methods=("point-wise", "model-wise"), source=None, runs=1):
    source = source or Generated(Recipe(n_rows=120))
    return UserSweep(
        "Test", source, replace(PAPER_SETTINGS, subset_size="auto"), Options(runs, methods), varied, values
    )


def test_a_run_is_the_fit_that_a_user_gets():
    results = run_study(make_study("case-2", Options(1, ("automatic",), seed=7)))
    (record,) = results.where(outlier_share=0.4)
    sample = datasets.case_2(0.4, seed=7)
    fit = PointWiseRANSAC(random_state=7).fit(*sample)
    assert record["rmse"] == sample.rmse(fit)
    assert record["recall"] == np.mean(~fit.inlier_mask_[sample.outlier_mask])


def test_the_defaults_halve_the_papers_error_at_40_percent():
    methods = ("automatic", "lmls", "lmeds")
    study = UserSweep("", Generated(Recipe()), Settings(), Options(15, methods), values=[0.4])
    results = run_study(study)
    errors = {method: results.where(method=method).mean("rmse") for method in methods}
    assert errors["automatic"] <= 0.0864 / 2
    assert errors["automatic"] == min(errors.values())


@pytest.mark.parametrize("name", QUANTITIES)
def test_every_quantity_can_be_swept_over_its_usual_values(name):
    study = sweep(name)
    assert QUANTITIES[name].parse(QUANTITIES[name].text(study.values)) == study.values
    results = run_study(sweep(name, study.values[1:3]))
    assert len(results) >= 2 and len(results.failures) < len(results)


def test_every_setting_is_a_quantity():
    assert set(parameters_of(Settings)) - set(QUANTITIES) == {
        "shape",
        "n_structures",
        "method",
        "random_state",
        "period",
        "wrap",
        "shared",
    }


def test_a_setting_changes_only_the_methods_that_have_it():
    study = sweep("min_support", (0.05, 0.2), ("point-wise", "model-wise", "mse"))
    results = run_study(study)
    assert [len(results.where(method=method.name)) for method in study.methods] == [2, 1, 1]
    point_wise, _, network = study.charts(results)["rmse"].series
    assert point_wise.y[0] != point_wise.y[1] and network.y[0] == network.y[1]
    with pytest.raises(ValueError, match="None of the chosen methods"):
        sweep("min_support", methods=("mse",))


@pytest.mark.parametrize(
    "text", ["", "0.2, 1.5", "a", "nan", "%", "0 to 1 by 0", "0 to 0.5 by 1e-9", "0.5 to 1.5 by 0.5"]
)
def test_bad_values_are_refused(text):
    with pytest.raises(ValueError, match="outlier_share"):
        QUANTITIES["outlier_share"].parse(text)


def test_own_data_is_tested_on_rows_that_are_neither_fitted_nor_spoiled():
    problem = datasets.case_1(0, n_rows=210).problem
    problem = replace(problem, forced=(FORCED_OUT * (np.arange(210) < 10)).astype(np.int8))
    draw = OwnData(problem, 0.4, "far").draw(3)
    tested, fitted = set(draw.test_inputs[:, 0]), set(draw.problem.inputs[:, 0])
    assert (len(tested), len(fitted), draw.outliers.sum()) == (50, 150, 60)
    assert tested | fitted == set(problem.inputs[10:, 0])
    assert set(draw.test_target) <= set(problem.target)
    assert tested != set(OwnData(problem).draw(4).test_inputs[:, 0])


def test_the_score_of_own_data_ignores_the_outliers_already_in_it():
    source = OwnData(datasets.case_2(0.15).problem)
    results = run_study(sweep("outlier_share", (0.0, 0.2), ("automatic", "mse"), source, runs=2))
    assert results.where(method="automatic").values("rmse").max() < 0.16
    assert results.where(method="mse").values("rmse").min() > 0.3


def test_the_trimmed_rmse_drops_far_rows_and_keeps_a_bias():
    assert trimmed_rmse(np.array([1.0, -1, 1, -1, 500])) == 1
    assert trimmed_rmse(np.full(9, 5.0)) == 5


def test_precision_and_recall():
    flagged, outliers = np.array([1, 1, 1, 1, 0], bool), np.array([1, 0, 0, 0, 1], bool)
    assert precision_and_recall(flagged, outliers) == {"precision": 0.25, "recall": 0.5}


def test_summaries_match_numpy():
    values = np.random.default_rng(0).random(23)
    records = [{"level": 1, "score": value} for value in (*values, np.nan, None)]
    found = Results(records).summary("score", "level", [1, 2])
    expected = [values.mean(), values.std(ddof=1), *np.quantile(values, [0.5, 0.1, 0.9]), 23]
    assert np.allclose([column[0] for column in vars(found).values()], expected)
    assert np.isnan(found.mean[1])


@pytest.mark.parametrize(("seen", "count"), [(0, 20), (3, 10), (100, 100)])
def test_the_interval_of_a_rate_is_wilsons(seen, count):
    expected = binomtest(seen, count).proportion_ci(method="wilson")
    assert wilson_interval(np.array(seen / count), np.array(count)) == pytest.approx(expected, abs=1e-6)


def test_eq_4_describes_its_own_event_and_fits_do_fail():
    study = make_study("breakdown", Options(40, ("ransac-N163-s7",)))
    results = run_study(study)
    events = results.summary("event", "outlier_share", SHARES).mean
    assert np.abs(events - theory.model_wise_breakdown(np.array(SHARES), 7, 163)).max() < 0.2
    rates = study.rates(results, study.methods[0])
    assert rates.y[1] < 0.15 and rates.y[-1] > 0.8
    assert np.all((rates.low <= rates.y + 1e-12) & (rates.y <= rates.high + 1e-12))


def test_an_error_counts_as_a_failure():
    method = Method("point-wise", "", "ink", replace(PAPER_SETTINGS, subset_size=50))
    study = Failures(Generated(Recipe(n_rows=40)), [method], runs=1)
    assert study.rates(run_study(study), method).y.tolist() == [1] * len(SHARES)


def test_the_limit_of_failure_follows_the_noise_but_never_vanishes():
    usual, exact = (failure_limit(Generated(Recipe("sine", noise=noise)).draw(0)) for noise in (0.3, 0))
    assert usual == pytest.approx(0.6, rel=0.1) and exact == pytest.approx(0.5**0.5 / 4, rel=0.01)


def test_timing_gives_the_same_fit_on_any_number_of_cores():
    study = make_study("timing", Options(1, ("pransac", "pransac-long")))
    results = run_study(study)
    errors = [results.where(cores=cores).values("rmse").tolist() for cores in study.cores]
    assert len(errors[0]) == 12 and all(each == errors[0] for each in errors)


@pytest.mark.parametrize("name", STUDIES)
def test_a_study_can_be_shown_before_any_run(name, request):
    data = request.getfixturevalue("data_folder") / "paper" if STUDIES[name].needs_data else None
    study = make_study(name, Options(data=data))
    assert study.charts(Results())
    for table in study.tables(Results()):
        assert {len(row) for row in table.rows} == {len(table.header)}
    keys = [study.key(task.labels) for task in study.tasks()]
    assert len(set(keys)) == len(keys)


def test_the_buildings_outliers_are_a_ten_in_one_input(data_folder):
    problem = read_sets([BUILDING], data_folder / "paper")[0]
    draw = BuildingData(problem, 0.3).draw(0)
    changed = draw.problem.inputs != problem.inputs[:2104]
    assert np.array_equal(changed.sum(axis=1), draw.outliers) and draw.outliers.sum() == 631
    assert set(draw.problem.inputs[changed]) == {10} and changed.any(axis=0).all()
    assert np.array_equal(draw.test_target, problem.target[2104:])


def test_medical_settings_are_chosen_without_the_held_out_rows(data_folder, monkeypatch):
    problem, seen = read_sets([MEDICAL["thyroid"]], data_folder / "paper")[0], []
    choose = medical.choose_settings
    monkeypatch.setattr(
        medical, "choose_settings", lambda rows, *rest: seen.append(rows) or choose(rows, *rest)
    )
    record = medical.assess(problem, all_methods()["ransac"], 0, 0, Run())
    assert [rows.n_rows for rows in seen] == [215 - 22]
    assert record["subset_size"] in (8, 10) and record["noise"] in medical.NOISES


def test_the_commonest_class_gets_a_perfect_trimmed_score(data_folder):
    results = run_study(make_study("medical", Options(methods=("constant",), data=data_folder / "paper")))
    haberman = results.where(dataset="haberman")
    assert haberman.mean("trimmed_rmse") == 0 and haberman.mean("flagged") == 81
    assert haberman.mean("rmse") == pytest.approx((81 / 306) ** 0.5, rel=0.03)


def test_a_wrong_data_file_says_where_to_get_the_right_one(tmp_path):
    for content in (b"", b"1,2\n3\n", b"\xff\xfe\x00", b"1,2,3,4\n"):
        (tmp_path / "haberman.data").write_bytes(content)
        with pytest.raises(ValueError, match=r"306 complete rows.*UCI"):
            read_sets([MEDICAL["haberman"]], tmp_path)
