"""Line icons, drawn in the theme's colours."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from ransac_explorer.gui.theme import themes

_SIDE = 64
_SOLID = ' fill="currentColor"'
_SHAPES = {
    "pan": '<path d="M8 1.5v13M1.5 8h13M6 3.5l2-2 2 2M6 12.5l2 2 2-2M3.5 6l-2 2 2 2M12.5 6l2 2-2 2"/>',
    "drag": f'<circle cx="4.5" cy="11.5" r="2.2"{_SOLID}/><path d="M8 8l5.5-5.5M9.5 2.5h4v4"/>',
    "spray": '<path stroke-width="2.4" d="M3 12h.1M7 13h.1M5 8h.1M9 8.5h.1M8 4h.1M12 3h.1M13 7h.1"/>',
    "erase": '<path d="M5.5 13.5 2 10l7.5-7.5L14 7l-6.5 6.5zM5.5 6.5 10 11M7 13.5h7"/>',
    "select": '<path stroke-dasharray="2.4 2.2" d="M5 11C0 9 1 2.5 8 2.5S16 11 8 11.5"/>'
    '<path d="M5 11c2 1 1 3-1.5 3.5"/>',
    "trial": '<path d="M1 13 15 3"/>'
    f'<path d="m4.5 8.3 2.2 2.2-2.2 2.2-2.2-2.2zm7-5 2.2 2.2-2.2 2.2-2.2-2.2z"{_SOLID}/>',
    "flip": '<circle cx="8" cy="8" r="5.5"/><path d="M8 2.5a5.5 5.5 0 0 1 0 11z"' + _SOLID + "/>",
    "table": '<rect x="2" y="3" width="12" height="10" rx="1.5"/><path d="M2 6.5h12M2 9.8h12M6 3v10"/>',
    "eye": '<path d="M1.5 8C4.5 2.5 11.5 2.5 14.5 8c-3 5.5-10 5.5-13 0z"/><circle cx="8" cy="8" r="1.8"/>',
    "map": '<rect x="2.5" y="2.5" width="11" height="11" rx="1.5"/>'
    '<path d="M6.2 2.5v11M9.8 2.5v11M2.5 6.2h11M2.5 9.8h11"/>',
    "series": '<path d="M1.5 4.5c2-3.5 3 3.5 5 0s3 3.5 5 0l3-1.5M1.5 13l3-2.5 3 2 3.5-3 3.5 2"/>',
    "overview": '<path d="M2 2h5v5H2zM9 2h5v5H9zM2 9h5v5H2zM9 9h5v5H9z"/>',
    "first": f'<path d="M4 3.5v9"/><path d="M12 4v8L6.5 8z"{_SOLID}/>',
    "last": f'<path d="M12 3.5v9"/><path d="M4 4v8l5.5-4z"{_SOLID}/>',
    "back": '<path d="M10 3.5 5.5 8l4.5 4.5"/>',
    "on": '<path d="M6 3.5 10.5 8 6 12.5"/>',
    "down": '<path d="M3.5 6 8 10.5 12.5 6"/>',
    "play": f'<path d="M4.5 2.8v10.4L13 8z"{_SOLID}/>',
    "pause": '<path stroke-width="2.6" d="M5.3 3.8v8.4M10.7 3.8v8.4"/>',
    "close": '<path d="m4 4 8 8m0-8-8 8"/>',
}


def icon(name: str, colour: str = "ink") -> QIcon:
    """Make it again when the theme changes."""
    made = QIcon()
    for mode, state, ink in (
        (QIcon.Mode.Normal, QIcon.State.Off, colour),
        (QIcon.Mode.Normal, QIcon.State.On, "accent"),
        (QIcon.Mode.Disabled, QIcon.State.Off, "faint"),
    ):
        drawing = (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16" fill="none" stroke="currentColor" '
            f'stroke-width="1.4" stroke-linecap="round" stroke-linejoin="round">{_SHAPES[name]}</svg>'
        ).replace("currentColor", themes.current.colour(ink).name())
        pixmap = QPixmap(_SIDE, _SIDE)
        pixmap.fill(Qt.GlobalColor.transparent)
        painter = QPainter(pixmap)
        QSvgRenderer(QByteArray(drawing.encode())).render(painter)
        painter.end()
        made.addPixmap(pixmap, mode, state)
    return made
