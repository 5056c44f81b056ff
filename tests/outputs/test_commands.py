import io
import json
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from ransac_explorer import ModelWiseRANSAC, PointWiseRANSAC, cli, save_model
from ransac_explorer.cli import console
from ransac_explorer.formats.project import load_project
from tests.outputs.examples import labels_file, line, line_file, mixed_file, read_rows

COMMAND = [sys.executable, "-m", "ransac_explorer"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds line.csv and mixed.csv."""
    monkeypatch.chdir(tmp_path)
    line_file(tmp_path), mixed_file(tmp_path)

    def run(text):
        try:
            status = cli.main(text.split())
        except SystemExit as stop:
            status = stop.code
        return SimpleNamespace(status=status, **capsys.readouterr()._asdict())

    return run


def imported_by(*commands):
    code = f"""
import contextlib, sys
from ransac_explorer.cli import main
for words in {commands!r}:
    with contextlib.suppress(SystemExit):
        assert main(words.split()) == 0
print(*sys.modules)"""
    return subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()


def test_help_needs_no_numpy():
    assert "numpy" not in imported_by("--help", *(f"{name} --help" for name in cli.COMMANDS))


def test_fit_and_predict_need_no_qt_or_scikit_learn(run):
    modules = imported_by(
        "fit line.csv --save-model m.json --output a.csv", "predict m.json line.csv --output b.csv"
    )
    assert not {"sklearn", "PySide6", "pandas", "scipy.stats"} & set(modules)


def test_fit_prints_the_result_and_keeps_notes_apart(run):
    done = run("fit line.csv --model linear")
    assert "54 inliers, 6 outliers" in done.out and "row 11 (line 12)" in done.out and "intercept" in done.out
    assert (done.status, done.err) == (0, "Using 'y' against 'x'.\n")


def test_fit_as_json(run):
    facts = json.loads(run("fit mixed.csv --target level --inputs 2,3,dose --model linear --json").out)
    assert facts["outlier_rows"] == list(range(1, 90, 15)) and facts["outlier_lines"][0] == 2
    assert [facts[key] for key in ("rows", "inliers", "outliers", "skipped")] == [90, 84, 6, 0]
    assert {term["name"]: term["value"] for term in facts["coefficients"]}["dose"] == pytest.approx(
        2, abs=0.05
    )
    assert (facts["settings"]["noise"], facts["chosen"]["noise"]) == ("auto", facts["noise"])


@pytest.mark.parametrize(
    ("kind", "method"), [(PointWiseRANSAC, "point-wise"), (ModelWiseRANSAC, "model-wise")]
)
def test_each_parameter_is_a_flag_and_gives_the_estimators_answer(run, tmp_path, kind, method):
    model = kind(
        model="network", noise=0.2, n_trials=70, early_stop=False, refinement="threshold", random_state=5
    )
    given = {name: value for name, value in model.get_params().items() if name not in ("group", "shared")}
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in given.items())
    assert run(f"fit line.csv --method {method} {flags} --output rows.csv").status == 0
    rows, (X, y) = read_rows(tmp_path / "rows.csv"), line()
    assert [float(row["fit"]) for row in rows] == model.fit(X, y).predict(X).tolist()
    assert [int(row["support"]) for row in rows] == model.point_supports_.tolist()


def test_every_file_that_fit_writes(run, tmp_path):
    run("fit line.csv --inliers in.csv --curve grid.tsv --save-project a.ransac --noise 0.1")
    assert len(read_rows(tmp_path / "in.csv")) == 54 and list(read_rows(tmp_path / "grid.tsv")[0]) == [
        "x",
        "fit",
        "lower",
        "upper",
    ]
    project = load_project(tmp_path / "a.ransac")
    assert project.state.settings.noise == 0.1 and (project.answer.labels < 0).sum() == 6


def test_a_figure_and_a_report_need_no_display(run, tmp_path):
    bare = {
        name: value for name, value in os.environ.items() if not name.endswith(("DISPLAY", "QPA_PLATFORM"))
    }
    words = ["fit", "line.csv", "--figure", "a.svg", "--report", "a.html"]
    done = subprocess.run([*COMMAND, *words], env=bare, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "Using 'y' against 'x'.\n")
    assert ">outlier<" in (tmp_path / "a.svg").read_text("utf-8")
    assert (tmp_path / "a.html").read_text("utf-8").count("<img") == 5


def test_predict_matches_columns_by_name_and_skips_what_it_cannot_use(run, tmp_path):
    run("fit mixed.csv --target level --log level --output fit.csv --save-model m.json")
    fitted = read_rows(tmp_path / "fit.csv")
    lines = [f"{row['dose']},{row['when']},{row['site']}" for row in fitted]
    (tmp_path / "new.csv").write_text("\n".join(["dose,when,site", *lines, "2,2024-04-01,moon"]))
    done = run("predict m.json new.csv --output out.csv")
    out = read_rows(tmp_path / "out.csv")
    assert [row["fit"] for row in out] == [row["fit"] for row in fitted] + [""]
    assert (
        list(out[0]) == ["dose", "when", "site", "fit"] and "1 row skipped" in done.err and "moon" in done.err
    )
    run("predict m.json new.csv --output out.csv --interval prediction")
    widths = [
        float(row["fit_upper"]) - float(row["fit_lower"]) for row in read_rows(tmp_path / "out.csv")[1:3]
    ]
    assert widths[1] > 5 * widths[0]  # the third row has no dose
    assert "2 rows skipped" in run("predict m.json new.csv --output out.csv --complete-rows").err


def test_predict_with_a_model_fitted_to_arrays(run, tmp_path):
    model = PointWiseRANSAC().fit(*line())
    save_model(model, "m.json")
    (tmp_path / "new.csv").write_text("depth\n2\n3\n")
    run("predict m.json new.csv --output out.csv")
    assert [float(row["fit"]) for row in read_rows(tmp_path / "out.csv")] == model.predict(
        [[2], [3]]
    ).tolist()


def test_predict_with_a_classifier(run, tmp_path):
    labels_file(tmp_path)
    run("classify labels.csv --target kind --output rows.csv --save-model m.json")
    run("predict m.json labels.csv --output out.csv")
    assert [row["fit"] for row in read_rows(tmp_path / "out.csv")] == [
        row["predicted"] for row in read_rows(tmp_path / "rows.csv")
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("absent.csv", "no file 'absent.csv'"),
        ("fitt line.csv", "Did you mean the command 'fit'"),
        ("fit", "FILE"),
        ("fit absent.csv", "absent.csv"),
        ("fit mixed.csv", "--target"),
        ("fit line.csv --target z", "no column 'z'"),
        ("fit line.csv --noise -1", "--noise: must be"),
        ("fit line.csv --colour red", "--colour"),
        ("fit line.csv --subset-size 500", "larger than the data"),
        ("fit line.csv --stop-share 0.5", "no effect with --method point-wise"),
        ("fit line.csv --n-jobs 0", "n_jobs"),
        ("fit line.csv --output line.csv", "never overwritten"),
        ("fit line.csv --output a.csv --save-model absent/m.json", "folder does not exist"),
        ("fit line.csv --output a.csv --curve ./a.csv", "same file"),
        ("fit line.csv --model tree --output a.csv --save-model m.json", "cannot be stored"),
        ("fit line.csv --output a.csv --figure a.jpg", ".png, .svg or .pdf"),
        ("predict line.csv line.csv --output a.csv", "not a RANSAC Explorer model"),
        ("predict absent.json line.csv --output a.csv", "There is no file 'absent.json'"),
    ],
)
def test_a_mistake_is_a_line_or_two_and_writes_nothing(run, tmp_path, words, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run(words)
    assert done.status and not done.out and cause in done.err and len(done.err.splitlines()) <= 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_closed_pipe_ends_quietly(run):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "inspect", "line.csv"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (cli.PIPE_CLOSED, b"")


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send Ctrl+C to one process")
def test_ctrl_c_ends_quietly(run, tmp_path):
    np.savetxt("long.csv", np.random.default_rng(0).normal(size=(2000, 2)), delimiter=",")
    words = ["fit", "long.csv", "--n-trials", "1000000", "--output", "a.csv"]
    with subprocess.Popen(
        [*COMMAND, *words],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not process.stderr.readline().startswith(b"Using"):
            assert process.poll() is None
        process.send_signal(signal.SIGINT)
        # Python itself ends by the signal if it came during an `exec`; a shell reports both as 130.
        try:
            assert process.wait(60) in (cli.INTERRUPTED, -signal.SIGINT) and not process.stderr.read()
        finally:
            process.kill()
    assert not (tmp_path / "a.csv").exists()


def test_a_terminal_gets_a_progress_bar(run, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(console, "QUIET_SECONDS", 0)
    assert "%|" not in run("fit line.csv --n-trials 20000").err
    monkeypatch.setattr(sys, "stderr", Terminal())
    run("fit line.csv --n-trials 20000")
    assert "%|" in sys.stderr.getvalue()
