"""The documented examples run: each `python` block, and each line of a `sh` block that starts this program.

A page's examples share a namespace, and a folder with the files that `example_folder` makes.
"""

import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

import ransac_explorer
from ransac_explorer import PointWiseRANSAC, cli
from ransac_explorer.gui import launch
from tests.groups.plates import plates
from tests.guide_files import write_guide_files
from tests.outputs.examples import labels_file, line_file, mixed_frame
from tools.tasks import TASKS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# What `./run` does itself, without the program.
CHORES = tuple(TASKS)


def examples(text):
    """Each is Python source or a list of arguments."""
    for indent, language, block in re.findall(r"^( *)```(\w*)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
        block = re.sub(f"(?m)^{indent}", "", block)
        if language == "python":
            yield block
        elif language in ("sh", "bash", "shell", "console"):
            for line in block.replace("\\\n", " ").splitlines():
                if started := re.match(r"(?:\$ )?(?:ransac-explorer|\./run)( [^|>]*|$)", line):
                    words = shlex.split(started[1], comments=True)
                    if not words or words[0] not in CHORES:
                        yield words


@pytest.fixture
def example_folder(tmp_path, monkeypatch, qapp):
    line_file(tmp_path, "data.csv")
    labels_file(tmp_path)
    mixed_frame().to_csv(tmp_path / "measurements.csv", index=False)
    mixed_frame().to_excel(tmp_path / "measurements.xlsx", sheet_name="rows", index=False)
    plates(3)[["drug", "dose", "response"]].to_csv(tmp_path / "plates.csv", index=False)
    wells = plates(3).pivot_table("response", "dose", "drug").set_axis(["Rep1", "Rep2", "Rep3"], axis=1)
    wells.to_csv(tmp_path / "replicates.csv")
    write_guide_files(tmp_path)
    (tmp_path / "runs").mkdir()
    for name in ("a.csv", "b.csv"):
        line_file(tmp_path / "runs", name)
    monkeypatch.chdir(tmp_path)
    # The window's arguments are checked, but it would wait to be closed.
    window = SimpleNamespace(runner=SimpleNamespace(close=lambda patience: True))
    monkeypatch.setattr(launch, "_run", lambda prepare: window)


def run_command(words):
    if words[:1] == ["study"]:
        if {"--data", "--scheduler"} & set(words):  # these need what a test does not have
            cli.command_parser("study").parse_args(words[1:])
            return 0
        words = [*words, "--runs", "1"]
    try:
        return cli.main(words)
    except SystemExit as stop:
        return stop.code


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page.read_text("utf-8")))], ids=lambda page: page.stem
)
def test_the_examples_run(page, example_folder):
    names = {"__name__": "__main__"}
    for example in examples(page.read_text("utf-8")):
        if isinstance(example, str):
            exec(compile(example, f"{page.name} example", "exec"), names)
        else:
            assert run_command(example) == 0, shlex.join(example)


def test_the_reference_names_everything():
    text = (ROOT / "docs" / "reference.md").read_text("utf-8")
    fitted = PointWiseRANSAC().fit([[0], [1], [2], [3], [4], [5]], range(6))
    flags = re.findall(r"--[a-z-]+", cli.command_parser("fit").format_help())
    names = [*ransac_explorer.__all__, *cli.COMMANDS, *vars(fitted), *flags]
    settings = {"--" + name.replace("_", "-") for name in fitted.get_params()} | {"--stop-share", "--help"}
    assert not [name for name in names if name not in text and name not in settings]


def anchors(page):
    """Each heading as a link spells it."""
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
