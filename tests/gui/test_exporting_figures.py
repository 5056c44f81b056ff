import io
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from ransac_explorer.gui.exporting.figures import HEIGHT, WIDTH, Panel, render, save_figure, sheet_of
from ransac_explorer.gui.theme import Theme, themes
from ransac_explorer.tables.memory import table_from
from tests.gui.driving import settle
from tests.outputs.examples import line


@pytest.fixture
def dated(window):
    """A line over two months, in the dark theme."""
    frame = pd.DataFrame({"when <b>": pd.date_range("2024-02-20", periods=60), "T (°C)": line()[1]})
    window.open_table(*table_from(frame, "T (°C)"))
    themes.use(dark=True)
    settle(window)
    return next(iter(window.view.plots().values()))


def drawn(data, kind):
    """The figure as another program draws it, at twice its size."""
    if kind == "pdf":
        if not shutil.which("pdftoppm"):
            pytest.skip("needs pdftoppm, from poppler-utils")
        data = subprocess.run(
            ["pdftoppm", "-r", "192", "-png"], input=data, capture_output=True, check=True
        ).stdout
    if kind == "svg":
        image = QImage(2 * WIDTH, 2 * HEIGHT, QImage.Format.Format_RGBA8888)
        with QPainter(image) as painter:
            QSvgRenderer(data).render(painter)
        return np.frombuffer(image.constBits(), np.uint8).reshape(2 * HEIGHT, -1, 4)[..., :3].astype(int)
    image = Image.open(io.BytesIO(data))
    assert image.size == ((2 * WIDTH, 2 * HEIGHT) if kind == "pdf" else (2100, 1313))
    return np.asarray(image.convert("RGB").resize((2 * WIDTH, 2 * HEIGHT)), int)


@pytest.mark.parametrize("kind", ["png", "svg", "pdf"])
def test_every_outlier_is_drawn_in_its_place_on_white(window, dated, kind):
    panel, result = Panel.of(dated), window.document.result
    pixels = drawn(render([panel], kind), kind)
    assert (pixels[2, 2] == 255).all() and (pixels == 255).all(axis=2).mean() > 0.8
    red, _, blue = np.moveaxis(pixels, 2, 0)
    across = 2 * (panel.corner.x() + panel.view.x_pixels(result.problem.inputs[:, 0]))
    down = 2 * (panel.corner.y() + panel.view.y_pixels(result.problem.target))
    orange = (red - blue)[down.astype(int), across.astype(int)] > 100
    assert np.array_equal(orange, ~result.inlier_mask) and orange.sum() == 6
    ink = abs(pixels - Theme().colour("ink").getRgb()[:3]).max(axis=2) < 70
    assert ink[-40:].sum() > 50 and ink[:, :40].sum() > 50, "both axes are labelled"


def test_a_drawing_has_real_text_and_dates(dated):
    root = ElementTree.fromstring(render([Panel.of(dated)], "svg"))
    texts = [element.text for element in root.findall(".//{*}text")]
    assert root.get("width") == "177.8mm" and not root.findall(".//{*}image")
    assert all(
        any(word in text for text in texts)
        for word in ("when <b>", "T (°C)", "Mar", "Apr", "2024", "outlier")
    )


def test_a_sheet_holds_every_plot(window, tmp_path):
    plots = window.view.plots()
    save_figure(tmp_path / "all.svg", sheet_of(list(plots.values())))
    texts = [element.text for element in ElementTree.parse(tmp_path / "all.svg").findall(".//{*}text")]
    assert len(plots) == 5 and set(plots) <= set(texts)
    with pytest.raises(ValueError, match=r"\.png, \.svg or \.pdf"):
        save_figure(tmp_path / "all.jpg", [])
