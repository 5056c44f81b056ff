"""The standalone application, for the platform that this is run on: `./run bundle`."""

import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from ransac_explorer import __version__
from ransac_explorer.gui.application import PROGRAM
from ransac_explorer.gui.theme import ART
from ransac_explorer.gui.window import TITLE

HERE = Path(SPECPATH)
# Libraries import these where they find them, as in an environment that also runs the tests.
UNUSED = ["dask", "distributed", "hypothesis", "IPython", "matplotlib", "mypy", "pytest", "skimage", "tkinter"]
if find_spec("_polars_runtime_compat"):
    UNUSED.append("_polars_runtime_32")  # polars prefers the other, which runs on every processor


def icon():
    """As a PNG file, which PyInstaller converts to the platform's own format."""
    image = QImage(1024, 1024, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(str(ART / "icon.svg")).render(painter)
    image.save(path := str(Path(workpath, "icon.png")))
    return path


# The libraries' metadata holds their licences. Our own would tell where the application was built.
licences = [entry for entry in copy_metadata(PROGRAM, recursive=True) if "ransac_explorer" not in entry[1]]
analysis = Analysis(
    [HERE / "entry.py"],
    # Commands, families, noise models, shapes and studies are imported by name.
    hiddenimports=[*collect_submodules("ransac_explorer"), "statsmodels.nonparametric.smoothers_lowess"],
    datas=[*collect_data_files("ransac_explorer", excludes=["**/__pycache__"]), *licences],
    excludes=UNUSED,
)
modules, picture = PYZ(analysis.pure), None if sys.platform == "linux" else icon()
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=picture)
    for name, console in ((f"{PROGRAM}-window", False), (PROGRAM, True))
]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name=PROGRAM)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{TITLE}.app",
        icon=picture,
        version=__version__,
        info_plist={"CFBundleExecutable": f"{PROGRAM}-window", "LSBackgroundOnly": False},
    )
elif sys.platform == "linux":
    shutil.copy(ART / "icon.svg", Path(folder.name, f"{PROGRAM}.svg"))
    for name in (f"{PROGRAM}.desktop", "add-to-menu"):
        shutil.copy(HERE / name, folder.name)
