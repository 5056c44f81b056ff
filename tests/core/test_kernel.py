import os
import runpy
import subprocess
import sys
from random import Random

import numba
import pytest

from ransac_explorer.core.kernel import cache_folder, kernel

FITS = """
import zlib
from ransac_explorer import datasets
from ransac_explorer.fit import fit
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings

for seed in range(10):
    for settings in (PAPER_SETTINGS, Settings(model="linear", noise_model="constant", period=None)):
        print(zlib.crc32(fit(datasets.case_1(seed=seed).problem, settings).fitted))
"""


def test_the_process_that_compiles_gets_the_same_bits_as_one_that_loads_the_cache(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    compiled, loaded = (
        subprocess.check_output([sys.executable, "-c", FITS], env=environment) for _ in range(2)
    )
    assert any(tmp_path.rglob("*.nbc"))
    assert len(set(compiled.split())) == 20
    assert compiled == loaded


def doubled(value):
    return 2 * value


def zeroed_block(data, random):
    at = random.randrange(len(data) - 64)
    return data[:at] + bytes(64) + data[at + 64 :]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize(
    "damage",
    [lambda data, random: b"", lambda data, random: data[: random.randrange(len(data))], zeroed_block],
    ids=["empty", "cut short", "a block of zeros"],
)
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, monkeypatch, pattern, damage):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert kernel(doubled)(2.0) == 4
    for seed in range(4):
        (path,) = tmp_path.rglob(pattern)
        path.write_bytes(damage(path.read_bytes(), Random(seed)))
        assert kernel(doubled)(2.0) == 4
        mended = kernel(doubled)
        assert mended(2.0) == 4 and mended.stats.cache_hits


def test_code_that_was_saved_for_other_types_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert kernel(doubled)(2) == 4 and kernel(doubled)(2.5) == 5
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert kernel(doubled)(2.5) == 5


def test_code_from_an_older_source_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    def edited(factor):
        (source := tmp_path / "edited.py").write_text(f"def scaled(value):\n    return {factor} * value\n")
        return kernel(runpy.run_path(str(source), run_name=__name__)["scaled"])

    assert edited(2)(1.0) == 2
    (code,) = tmp_path.rglob("*.nbc")
    older = code.read_bytes()
    assert edited(30)(1.0) == 30
    code.write_bytes(older)  # as a kill between saving the index and the code leaves them
    assert edited(30)(1.0) == 30


def test_a_standalone_application_has_one_cache_wherever_it_is_started(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folders = set()
    for start in (tmp_path, tmp_path.parent):
        monkeypatch.chdir(start)
        module = {"__file__": str(tmp_path / "application" / "packed.py")}
        exec(compile("def packed(): pass", "application/packed.py", "exec"), module)
        folders.add(cache_folder(module["packed"]))
    assert len(folders) == 1 and None not in folders
