import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def data_folder():
    """The public data sets, which the project does not ship."""
    folder = os.environ.get("RANSAC_EXPLORER_DATA")
    if not folder:
        pytest.skip("set RANSAC_EXPLORER_DATA to the folder of public data sets")
    return Path(folder)
