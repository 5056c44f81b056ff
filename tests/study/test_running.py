"""Workers, stopping, resuming and failures."""

import csv
import json
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

from ransac_explorer.core.run import Run, Stopped, threaded_run
from ransac_explorer.core.settings import PAPER_SETTINGS
from ransac_explorer.datasets import Recipe
from ransac_explorer.study.catalog import Options, make_study
from ransac_explorer.study.draws import Generated
from ransac_explorer.study.journal import Journal
from ransac_explorer.study.running import run_study
from ransac_explorer.study.sweep import UserSweep

QUICK = ("pransac", "ransac", "mse")


def quick(runs=2, **options):
    return make_study("case-1", Options(runs, **{"methods": QUICK} | options))


def untimed(results):
    """As text, so that NaN equals NaN."""
    return [repr({name: value for name, value in record.items() if name != "seconds"}) for record in results]


def run_into(folder, study):
    journal = Journal(folder, study)
    with journal.appending() as append:
        return run_study(study, None, journal.finished, append)


def lines_of(folder):
    return (folder / "results.csv").read_text().splitlines()


def test_results_do_not_depend_on_the_workers():
    study = quick(1, methods=None)
    alone = untimed(run_study(study))
    assert len(alone) == 66
    assert untimed(run_study(study, threaded_run(3))) == alone


@pytest.mark.parametrize("workers", [1, 3])
def test_a_stopped_study_resumes_with_only_the_runs_that_remain(workers):
    study, finished, kept = quick(), {}, []
    run = threaded_run(workers)
    run = replace(run, progress=lambda progress: progress.done >= 20 and run.stop.set())
    with pytest.raises(Stopped):
        run_study(study, run, finished, kept.append)
    assert 20 <= len(finished) < 66
    resumed = run_study(study, Run(), finished, kept.append)
    assert len(kept) == len({study.key(record) for record in kept}) == 66
    assert untimed(resumed) == untimed(run_study(study))


def test_a_killed_command_resumes_without_losing_or_repeating_a_run(tmp_path):
    flags = ["--runs", "20", "--methods", ",".join(QUICK), "--no-figures", "--output", str(tmp_path)]
    with subprocess.Popen([sys.executable, "-m", "ransac_explorer", "study", "case-1", *flags]) as command:
        while command.poll() is None and not (
            (tmp_path / "results.csv").exists() and lines_of(tmp_path)[30:]
        ):
            time.sleep(0.002)
        command.kill()
    before = lines_of(tmp_path)
    assert 30 < len(before) < 661
    study = quick(20)
    run_into(tmp_path, study)
    after = lines_of(tmp_path)
    # A repeated run would have another time.
    assert set(before) <= set(after) and len(after) == 661
    fresh = {study.key(record): record["rmse"] for record in run_study(study)}
    assert {study.key(row): float(row["rmse"]) for row in csv.DictReader(after)} == fresh


def test_a_line_cut_anywhere_is_run_again(tmp_path):
    study = quick(1, methods=("mse",))
    run_into(tmp_path, study)
    whole = (tmp_path / "results.csv").read_bytes()
    for cut in range(1, len(whole.splitlines()[-1]) + 1):
        (tmp_path / "results.csv").write_bytes(whole[:-cut])
        assert len(Journal(tmp_path, study).finished) == 10
    assert len(run_into(tmp_path, study)) == 11 and len(lines_of(tmp_path)) == 12


def test_asking_for_other_runs_or_methods_keeps_what_is_finished(tmp_path):
    run_into(tmp_path, quick(2, methods=("mse",)))
    before = lines_of(tmp_path)
    assert len(run_into(tmp_path, quick(1, methods=("mse", "ransac")))) == 22
    assert set(before) < set(lines_of(tmp_path)) and len(lines_of(tmp_path)) == 1 + 33


def test_other_results_are_never_mixed_in_or_overwritten(tmp_path):
    run_into(tmp_path, quick(1))
    before = lines_of(tmp_path)
    with pytest.raises(ValueError, match="differ in 'seed'"):
        Journal(tmp_path, quick(1, seed=5))
    with pytest.raises(ValueError, match="another study"):
        Journal(tmp_path, make_study("case-2"))
    (tmp_path / "study.json").unlink()
    with pytest.raises(ValueError, match="no readable study"):
        Journal(tmp_path, quick(1))
    assert lines_of(tmp_path) == before


def test_a_damaged_line_is_named(tmp_path):
    run_into(tmp_path, quick(1))
    lines = lines_of(tmp_path)
    lines[4] = "mse,oops"
    (tmp_path / "results.csv").write_text("\n".join(lines) + "\n")
    with pytest.raises(ValueError, match="Line 5 "):
        Journal(tmp_path, quick(1))


def test_a_folder_of_the_first_format_opens(tmp_path):
    recipe = {"shape": "case-1", "n_rows": 501, "n_inputs": "auto", "noise": 0.1, "outlier_share": 0.4}
    identity = {"format": 1, "study": "case-1", "version": "0.0.9", "varied": "outlier_share", "seed": 0}
    (tmp_path / "study.json").write_text(json.dumps(identity | recipe | {"outlier_kind": "auto"}))
    (tmp_path / "results.csv").write_text(
        "method,outlier_share,run,rmse,seconds,precision,recall,flagged_share,error\n"
        "mse,0.0,0,7.5,0.1,,,0.0,\n"
    )
    results = run_into(tmp_path, quick(1))
    assert results.where(method="mse", outlier_share=0.0).values("rmse").tolist() == [7.5]


def test_a_failed_run_is_a_result_and_is_not_tried_again(tmp_path):
    options = Options(2, ("point-wise",))
    study = UserSweep("", Generated(Recipe(n_rows=40)), PAPER_SETTINGS, options, "subset_size", (7, 50))
    results = run_into(tmp_path, study)
    assert [record["subset_size"] for record in results.failures] == [50, 50]
    assert "larger than the data" in results.failures[0]["error"]
    assert np.isnan(study.charts(results)["rmse"].series[0].y).tolist() == [False, True]
    again = []
    resumed = run_study(study, None, Journal(tmp_path, study).finished, again.append)
    assert not again and len(resumed.failures) == 2
