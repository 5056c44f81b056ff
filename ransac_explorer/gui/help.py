"""Help: the keys, a glossary of the symbols, and what this program is."""

import html
from collections.abc import Iterable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QDialog, QTextBrowser

from ransac_explorer import __version__
from ransac_explorer.core.parameters import parameters_of
from ransac_explorer.core.settings import Settings
from ransac_explorer.datasets import Recipe
from ransac_explorer.gui.keys import with_local_keys
from ransac_explorer.gui.panels.widgets import Switch, column
from ransac_explorer.gui.screen import usable_area
from ransac_explorer.gui.theme import themes
from ransac_explorer.gui.window import Window
from ransac_explorer.lessons import course_terms

_MOUSE = {
    "1 to 6": "Pick a tool",
    "Drag, scroll": "Pan and zoom a plot; scroll over an axis to zoom it alone",
    "Double-click": "Reset a plot's view",
    "Click a point": "Select it; up to four are followed through the trials",
    "Shift+drag": "Select with a loop; hold Ctrl too to add to the selection",
    "Right-click": "Force the selected rows in or out, and choose what is drawn",
    "Tab, arrows": "Reach a slider, and move it",
}
_TERMS = {
    "trial": "A small model fitted to a few rows drawn at random.",
    "consensus set": "The rows that lie within t of a trial's model: those that agree with it.",
    "model support": "The size of a trial's consensus set.",
    "point support": "A row's votes: how many consensus sets hold it.",
    "model-wise": "RANSAC. The starting set is the largest consensus set.",
    "point-wise": "PRANSAC. The starting set is the rows with at least H votes.",
    "refinement": "Fitting the full model to the set and choosing the set again, until it settles.",
    "breakdown": "A fit that outliers win. The dashed curves are the paper's eqs. 4 and 5; the marks are how "
    "often reruns fail.",
    "true error": "The RMS distance of a fit from the true curve of generated data.",
    "residual RMSE": "The RMS distance of a set of rows from the fit.",
    "plain fit": "The same kind of model fitted to every row by least squares.",
    "score": "How far a row lies from the fit, in standard deviations of the noise.",
    "precision": "The share of the flagged rows that really are outliers.",
    "recall": "The share of the real outliers that are flagged.",
}
_DERIVED = {
    "t": "threshold. How far from a model a row may lie and still agree with it; 1.96 σ by default.",
    "β": "predicted support. The share of the rows that would agree with an ideal trial.",
    "N": "trials needed by the model-wise method to draw one clean subset with confidence p.",
}
_ABOUT = f"""<h2>RANSAC Explorer {__version__}</h2>
<p>Robust regression, outlier detection and classification under label noise, to explore by hand.</p>
<p>Paper mode follows M. T. El-Melegy (2014), on model-wise and point-wise random sample consensus.
The robust classifiers are a reconstruction after Barreto and Barros.</p>"""


def _table(title: str, entries: Iterable[tuple[str, str]]) -> str:
    rows = (
        f"<tr><td width='22%'><b>{html.escape(name)}</b></td><td>{html.escape(text)}</td></tr>"
        for name, text in entries
    )
    return f"<h3>{title}</h3><table cellpadding='3'>{''.join(rows)}</table>"


def _keys(actions: Iterable[QAction]) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    keys = [(action.shortcut().toString(native), action.text().replace("&", "")) for action in actions]
    mouse = ((action, with_local_keys(effect)) for action, effect in _MOUSE.items())
    return _table("In the plots", mouse) + _table("Anywhere", (key for key in keys if key[0]))


def _glossary() -> str:
    parameters = [*parameters_of(Settings).values(), *parameters_of(Recipe).values()]
    symbols = [(item.symbol, f"{item.label}. {item.help}") for item in parameters if item.symbol]
    named = {symbol for symbol, _ in symbols}
    words = {term: meaning for term, meaning in (course_terms() | _TERMS).items() if term not in named}
    ordered = sorted(words.items(), key=lambda entry: entry[0].lower())
    return _table("Symbols", [*symbols, *_DERIVED.items()]) + _table("Words", ordered)


class Help(QDialog):
    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.setWindowTitle("Help")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pages = {"Keys and mouse": _keys(window.actions()), "Glossary": _glossary(), "About": _ABOUT}
        self.switch, self.text = Switch({page: (page, "") for page in self._pages}), QTextBrowser()
        self.text.document().setDocumentMargin(12)
        self.setLayout(column(self.switch, self.text, margin=9))
        self.switch.chosen.connect(self.show_page)
        self.resize((QSize(640, 580) * themes.current.scale).boundedTo(usable_area(self).size()))

    def show_page(self, page: str) -> None:
        self.switch.show_value(page)
        self.text.setHtml(self._pages[page])
        self.show()
        self.raise_()
        self.activateWindow()
