import csv
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from ransac_explorer import datasets
from ransac_explorer.cli import main
from ransac_explorer.study.catalog import STUDIES

QUICK = ["--runs", "1", "--no-figures"]


def study(folder, *words):
    return main(["study", *map(str, words), "--output", str(folder)])


def rows_of(folder):
    with (folder / "results.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_a_case_study_writes_its_table_figures_and_report_with_no_display(tmp_path, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    folder = tmp_path / "new" / "folder"
    code = (
        "import sys; from ransac_explorer.cli import main; status = main(sys.argv[1:]); "
        "sys.exit(status or 'sklearn' in sys.modules)"
    )
    words = ["study", "case-1", "--runs", "2", "--output", folder]
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and len(done.stderr.splitlines()) == 1, done.stderr
    assert "PRANSAC" in done.stdout
    rows = rows_of(folder)
    assert len(rows) == 11 * 2 * 6
    assert {row["method"] for row in rows} == {"mse", "lmls", "lmeds", "ransac", "pransac", "automatic"}
    assert sorted({float(row["outlier_share"]) for row in rows}) == [step / 20 for step in range(11)]
    assert all(float(row["rmse"]) > 0 and float(row["seconds"]) >= 0 for row in rows)
    report = (folder / "report.md").read_text("utf-8")
    for name in ("rmse", "fits", "precision", "recall", "seconds"):
        assert f"({name}.png)" in report
        pixels = np.asarray(Image.open(folder / f"{name}.png").convert("RGB")).astype(int)
        below_legend = pixels[len(pixels) // 8 :]
        assert (np.ptp(below_legend, axis=2) > 80).sum() > 3000  # axes and text are grey


@pytest.mark.parametrize(
    ("name", "methods", "count"),
    [("breakdown", "pransac-N169-H16", 10), ("building", "mse,ransac", 12), ("medical", "mse,constant", 88)],
)
def test_the_other_studies_run(tmp_path, request, name, methods, count):
    data = ["--data", request.getfixturevalue("data_folder") / "paper"] if STUDIES[name].needs_data else []
    assert study(tmp_path, name, *QUICK, "--methods", methods, *data) == 0
    assert [row["error"] for row in rows_of(tmp_path)] == [""] * count


def test_a_sweep_of_a_setting_on_a_users_file(tmp_path):
    path = tmp_path / "[b]_log_.csv"
    X, y = datasets.case_1(0.1)
    path.write_text(
        "t;h\n" + "".join(f"{a:.4f};{b:.4f}\n".replace(".", ",") for a, b in zip(X[:, 0], y, strict=True))
    )
    flags = ["--data", path, "--decimal", "comma", "--methods", "point-wise", "--outlier-share", 0.2]
    flags += ["--refinement", "threshold", "--vary", "noise", "--values", "0.02,0.15"]
    assert study(tmp_path / "out", "sweep", *QUICK, *flags) == 0
    tight, right = rows_of(tmp_path / "out")
    assert (tight["noise"], right["noise"]) == ("0.02", "0.15")
    assert float(tight["flagged_share"]) > 2 * float(right["flagged_share"])
    assert (tmp_path / "out" / "report.md").read_text("utf-8").startswith(r"# \[b\]\_log\_.csv")


def test_a_sweep_whose_settings_changed_is_not_resumed(tmp_path, capsys):
    flags = ["sweep", *QUICK, "--shape", "sine", "--values", "10%", "--methods", "model-wise"]
    assert study(tmp_path, *flags) == study(tmp_path, *flags) == 0
    assert "Keeping the 1 finished" in capsys.readouterr().err
    assert study(tmp_path, *flags, "--noise", 0.3) == 1
    assert "differ in 'settings'" in capsys.readouterr().err


def test_a_study_in_which_every_run_fails_says_why(tmp_path, capsys):
    assert study(tmp_path, "sweep", *QUICK, "--subset-size", 900, "--methods", "point-wise") == 1
    assert "point-wise, 11 runs. Failed: subset_size = 900" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("case1", "Did you mean 'case-1'"),
        ("case-1 --methods pransack", "Did you mean 'pransac'"),
        ("case-1 --runs 0", "runs must be"),
        ("case-1 --seed -1", "seed must be"),
        ("case-1 --n-jobs 0", "n_jobs"),
        ("case-1 --noise 0.1", "--noise is for 'study sweep'"),
        ("case-1 --scheduler pigeon://127.0.0.1:1", "that is no address"),
        ("timing --scheduler pigeon://127.0.0.1:1", "measures this machine"),
        ("building", "--data DIR). It needs building2.dt, from Prechelt's PROBEN1"),
        ("medical --data nowhere", "There is no folder 'nowhere'"),
        ("medical --data .", "new-thyroid.data, haberman.data, from the UCI"),
        ("sweep --vary sigma", "no quantity to vary 'sigma'"),
        ("sweep --vary noise --noise 1", "--values"),
        ("sweep --shape friedman --methods lowess", "LOWESS takes one input"),
        ("sweep --shape friedman --vary n-inputs --values 2", "n_inputs must be at least 5"),
        ("sweep --data missing.csv", "missing.csv"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(tmp_path, monkeypatch, capsys, words, cause):
    monkeypatch.chdir(tmp_path)
    assert study("out", *words.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not list(tmp_path.iterdir())


def test_an_output_that_is_a_file_is_left_alone(tmp_path, capsys):
    (tmp_path / "notes").write_text("mine")
    assert study(tmp_path / "notes", "case-1") == 1
    assert "must be a folder" in capsys.readouterr().err and (tmp_path / "notes").read_text() == "mine"
