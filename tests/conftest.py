import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # where the offscreen platform finds no fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which the project does not ship."""
    folder = os.environ.get("RANSAC_EXPLORER_DATA")
    if not folder:
        pytest.skip("set RANSAC_EXPLORER_DATA to the folder of public data sets")
    return Path(folder)
