import os
import subprocess
import sys

FITS = """
import zlib
from ransac_explorer import datasets
from ransac_explorer.fit import fit
from ransac_explorer.core.settings import PAPER_SETTINGS, Settings

for seed in range(10):
    for settings in (PAPER_SETTINGS, Settings()):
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
