"""Light and dark themes. Each colour has one meaning in every plot, and is named by it."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QGuiApplication, QPalette, qGray
from PySide6.QtWidgets import QApplication

ART = Path(__file__).parent / "art"
PRESENTATION_SCALE = 1.4
_FONT_PIXELS = 12

# After Okabe and Ito's palette for colour-blind readers. Each entry is (light, dark).
_COLOURS = {
    "window": ("#f3f4f7", "#16181d"),
    "paper": ("#ffffff", "#1f2229"),
    "field": ("#ffffff", "#292d36"),
    "hover": ("#e7eaf0", "#333844"),
    "border": ("#d8dce4", "#383d49"),
    "ink": ("#1c2230", "#e8eaf0"),
    "muted": ("#5f6878", "#a0a8b8"),
    "faint": ("#a3abb9", "#666e7e"),
    "accent": ("#1769c2", "#3d8be0"),
    "on-accent": ("#ffffff", "#ffffff"),
    "selected-row": ("#cfe2f7", "#2b4666"),
    "outlier-text": ("#b04a00", "#f59a5c"),
    "note": ("#fdf4dc", "#39321e"),
    "problem": ("#fde8df", "#432a21"),
    "inlier": ("#3f94d4", "#56a8e8"),
    "outlier": ("#d55e00", "#f08a45"),
    "unjudged": ("#9aa3b2", "#7d8696"),
    "point-wise": ("#00734f", "#4be3ae"),
    "model-wise": ("#b03a8e", "#ee8fd2"),
    "start": ("#d99a00", "#f0cf4a"),
    "trial": ("#d99a00", "#f0cf4a"),
    "plain": ("#7a8394", "#98a1b2"),
    "truth": ("#1c2230", "#f4f5f8"),
    "selection": ("#1c2230", "#ffffff"),
    "series-0": ("#0072b2", "#56b4e9"),
    "series-1": ("#e08a00", "#f0a830"),
    "series-2": ("#009e73", "#35cfa0"),
    "series-3": ("#c15a9a", "#e595c4"),
    "series-4": ("#6a4fc9", "#a692f5"),
    "series-5": ("#8c5a2b", "#c99868"),
    "series-6": ("#35a9c4", "#8fe0f0"),
    "series-7": ("#8a8f00", "#d5da4e"),
    "series-8": ("#c8362f", "#f4766f"),
    "series-9": ("#4d5666", "#c3c9d4"),
}


def series(index: int) -> str:
    """The colour name for one of several like things: classes, rivals, followed rows."""
    return f"series-{index % 10}"


@dataclass(frozen=True)
class Theme:
    """`scale` enlarges type, lines and markers together."""

    dark: bool = False
    scale: float = 1.0
    family: str = ""  # of a figure's font, if it is not the window's
    grey: bool = False

    def colour(self, name: str, opacity: float = 1.0) -> QColor:
        """`name` is a meaning, such as "inlier", or else "#rrggbb"."""
        colour = QColor(_COLOURS[name][self.dark] if name in _COLOURS else name)
        if self.grey:
            colour = QColor(*[qGray(colour.rgb())] * 3)
        colour.setAlphaF(opacity)
        return colour

    def text_colour(self, name: str) -> QColor:
        """Thin letters need more contrast than a marker of the same meaning."""
        return self.colour(f"{name}-text" if f"{name}-text" in _COLOURS else name)

    def font(self, size: float = 1.0, bold: bool = False) -> QFont:
        font = QFont(QGuiApplication.font())
        if self.family:
            font.setFamily(self.family)
        font.setPixelSize(round(_FONT_PIXELS * size * self.scale))
        font.setBold(bold)
        return font

    def fitted(
        self, text: str, font: QFont, room: float, cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight
    ) -> tuple[str, QFont]:
        """The text and font for `room` pixels: enlarged type shrinks to its usual size before any is cut."""
        font, usual = QFont(font), round(font.pixelSize() / self.scale)
        while font.pixelSize() > max(usual, 1) and QFontMetricsF(font).horizontalAdvance(text) > room:
            font.setPixelSize(font.pixelSize() - 1)
        return QFontMetricsF(font).elidedText(text, cut, room), font


class _Themes(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.current = Theme()
        self._applied: Theme | None = None

    def use(self, dark: bool | None = None, scale: float | None = None) -> None:
        """Change the theme; what is not given stays."""
        theme = self.current if dark is None else replace(self.current, dark=dark)
        self.current = theme = theme if scale is None else replace(theme, scale=scale)
        if theme == self._applied:
            return
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        if self._applied is None:
            application.setStyle("Fusion")
        self._applied = theme
        application.setPalette(_palette(theme))
        application.setFont(theme.font())
        self.changed.emit()

    def forget(self) -> None:
        """The application has been given another look, so the next `use` must set all of this one."""
        self._applied = None

    @property
    def style_sheet(self) -> str:
        """For a window to set on itself; setting it on the application takes seven times as long."""
        return _style_sheet(self.current)


themes = _Themes()


def system_is_dark() -> bool:
    return QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark


def _palette(theme: Theme) -> QPalette:
    role = QPalette.ColorRole
    text = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    roles = {
        "window": (role.Window, role.AlternateBase),
        "paper": (role.Base, role.ToolTipBase),
        "field": (role.Button,),
        "ink": text,
        "muted": (role.PlaceholderText,),
        "accent": (role.Highlight, role.Link, role.Accent),
        "on-accent": (role.HighlightedText,),
    }
    palette = QPalette(theme.colour("field"), theme.colour("window"))
    for name, targets in roles.items():
        for target in targets:
            palette.setColor(target, theme.colour(name))
    for target in text:
        palette.setColor(QPalette.ColorGroup.Disabled, target, theme.colour("faint"))
    return palette


def _style_sheet(theme: Theme) -> str:
    values = {name.replace("-", "_"): pair[theme.dark] for name, pair in _COLOURS.items()}
    sheet = Template((ART / "style.qss").read_text("utf-8"))
    sheet.template = re.sub(
        r"(\d+)sp\b", lambda size: f"{round(int(size[1]) * theme.scale)}px", sheet.template
    )
    return sheet.substitute(values, art=ART.as_posix())
