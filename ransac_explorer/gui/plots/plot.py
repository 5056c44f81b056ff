"""The plot widget: it shows a `Picture`, pans and zooms, and hands the left button to tools."""

import html
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QMenu, QWidget

from ransac_explorer.gui.document import Document
from ransac_explorer.gui.plots.axes import Axis, AxisItem
from ransac_explorer.gui.plots.canvas import Canvas, Mark, Viewport
from ransac_explorer.gui.plots.framing import Framing, holds
from ransac_explorer.gui.plots.header import Header, Words
from ransac_explorer.gui.plots.picture import Picture
from ransac_explorer.gui.theme import Theme, themes

_CLICK_PIXELS = 4
_PICTURE_MILLISECONDS = 25  # that an overlay waits for the next picture


class Tool:
    """What a drag with the left button does. Positions are pixels of the plot's inner area."""

    def cursor(self, plot: "Plot", at: QPointF) -> Qt.CursorShape | None:
        return None

    def press(self, plot: "Plot", at: QPointF, modifiers: Qt.KeyboardModifier) -> bool:
        """Whether the tool takes this drag; if none does, it pans, or is a click."""
        return False

    def move(self, plot: "Plot", at: QPointF) -> None:
        pass

    def release(self, plot: "Plot", at: QPointF) -> None:
        pass


class _Marks(pg.GraphicsWidget):
    def __init__(self, paint: Callable[[QPainter], None], parent: Any) -> None:
        super().__init__(parent)
        self._paint = paint

    def paint(self, painter: QPainter, *_: Any) -> None:
        self._paint(painter)


class Plot(pg.GraphicsView):
    """`header_lines` is the room kept for the title and legend. With a `theme`, it ignores the window's."""

    clicked = Signal(float, float)
    reframed = Signal()
    refreshed = Signal()

    def __init__(
        self,
        title: str = "",
        header_lines: int = 2,
        theme: Theme | None = None,
        parent: QWidget | None = None,
    ) -> None:
        super().__init__(parent)
        self.picture = Picture(title=title)
        self.tools: list[Tool] = []
        self.last_tool = Tool()  # gets the drags that none of them takes
        self.menu_builders: list[Callable[[QMenu], None]] = []
        self.held: Callable[[], bool] = lambda: False  # whether the axes must keep still for now
        self.about = ""  # the tooltip of the title, as HTML
        self.vector = False
        self.grid = True
        self.show_all = False
        self.zoomed = False
        self._fixed_theme = theme
        self._hint = ""
        self._layers: dict[str, Sequence[Mark]] = {}
        self._framing = Framing()
        self._framed_key: Any = object()  # that of the picture that the axes were set for
        self._dragging: Tool | None = None
        self._pressed: QPointF | None = None
        self._panning = False
        self._linked: Plot | None = None
        self._grid: tuple[Any, list[float], list[float]] = (None, [], [])

        self.box = pg.ViewBox(enableMenu=False, defaultPadding=0)
        self.box.disableAutoRange()
        self.axes = {"bottom": AxisItem("bottom"), "left": AxisItem("left"), "right": AxisItem("right")}
        # Not a PlotItem, which builds sixty widgets for a menu that is never shown.
        self.item = pg.GraphicsLayout()
        self.item.setSpacing(0)
        cells = {(0, 0): "left", (1, 1): "bottom", (0, 2): "right"}
        self.item.addItem(self.box, 0, 1)
        for cell, side in cells.items():
            self.item.addItem(self.axes[side], *cell)
        self.item.layout.setRowStretchFactor(0, 100)
        self.item.layout.setColumnStretchFactor(1, 100)
        self.axes["left"].linkToView(self.box)
        self.axes["bottom"].linkToView(self.box)
        self.axes["right"].hide()
        self.setCentralItem(self.item)
        self._header = Header(header_lines)
        self._header.setParentItem(self.item)
        self._header.setPos(8, 3)
        self._marks = _Marks(self._paint_marks, self.box)
        self._margins: Any = None
        self.setAccessibleName(title)
        self.setMinimumSize(120, 90)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.box.sigResized.connect(self._view_moved)
        self.box.sigRangeChanged.connect(self._view_moved)
        self.box.sigRangeChangedManually.connect(self._moved_by_hand)
        self._styled_for: Theme | None = None
        self._overlay_due = QTimer(self, singleShot=True, interval=_PICTURE_MILLISECONDS)
        self._overlay_due.timeout.connect(self._marks.update)
        themes.changed.connect(self._follow_theme)
        self._restyle()

    @property
    def theme(self) -> Theme:
        return self._fixed_theme or themes.current

    @property
    def view(self) -> Viewport:
        (left, right), (bottom, top) = self.box.viewRange()
        size = max(self.box.width(), 1), max(self.box.height(), 1)
        return Viewport(left, right, bottom, top, *size, self.picture.y.plain_marks)

    @property
    def marks(self) -> list[Mark]:
        return [*self.picture.marks, *(mark for layer in self._layers.values() for mark in layer)]

    @property
    def figure_marks(self) -> list[Mark]:
        layers = (marks for name, marks in self._layers.items() if not name.startswith("_"))
        return [*self.picture.marks, *(mark for layer in layers for mark in layer)]

    def sizeHint(self) -> QSize:
        return QSize(320, 160)

    def show_picture(self, picture: Picture) -> None:
        if picture.equal != self.picture.equal:
            self.box.setAspectLocked(picture.equal)
        if (picture.solid is None) != (self.picture.solid is None):  # a 3-D picture draws its own axes
            for side in ("left", "bottom"):
                self.axes[side].setOpacity(float(picture.solid is None))
        self.picture = picture
        self._overlay_due.stop()
        self.reframe()
        self._refresh()

    def overlay_with_next(self, name: str, marks: Sequence[Mark]) -> None:
        """As `overlay`, while a new picture is on its way: one painting then serves for both."""
        self._layers[name] = marks
        if not self._overlay_due.isActive():
            self._overlay_due.start()

    def overlay(self, name: str, marks: Sequence[Mark] = ()) -> None:
        """Draw more marks over every picture, until the layer of this name is replaced.

        A layer whose name starts with an underscore is drawn last, and is left out of figures.
        """
        if marks or self._layers.get(name):
            self._layers[name] = marks
            self._layers = dict(sorted(self._layers.items(), key=lambda layer: layer[0].startswith("_")))
            self._refresh()

    def reframe(self, force: bool = False) -> None:
        """Frame the picture if it is a new one, or if it no longer suits axes that are free to move."""
        axes: Sequence[Axis] = self.picture.x, self.picture.y
        if self.show_all:
            axes = tuple(replace(axis, limits=axis.whole or axis.limits, core=None) for axis in axes)
        if force or self._framed_key != self.picture.key:
            ranges = self._framing.afresh(axes)
        elif self.zoomed or self.held() or self._pressed is not None:
            return
        elif adjusted := self._framing.adjusted(self.box.viewRange(), axes, self.picture.equal):
            ranges = adjusted
        else:
            return
        self._framed_key = self.picture.key
        self.zoomed = False
        self.box.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
        self._move_linked()

    @property
    def has_far_rows(self) -> bool:
        """Whether "show all" makes a difference. Rows that the user has zoomed away from are not far."""
        for shown, axis in zip(self.box.viewRange(), (self.picture.x, self.picture.y), strict=True):
            usual = axis.limits if self.show_all or self.zoomed else shown
            if axis.whole is not None and not holds(usual, axis.whole):
                return True
        return False

    def set_hint(self, hint: str) -> None:
        """Set the hint for pictures that have none of their own."""
        self._hint = hint
        self._refresh()

    def hold_during(self, document: Document) -> None:
        """Keep the axes still while a slider or a point is dragged."""
        self.held = lambda: document.in_gesture
        document.gesture_ended.connect(self.reframe)

    def link(self, other: "Plot") -> None:
        """Pan and zoom together."""
        self._linked, other._linked = other, self

    def set_show_all(self, show_all: bool) -> None:
        self.show_all = show_all
        self.reframe(force=True)

    def replica(self, width: int, height: int, theme: Theme | None = None) -> "Plot":
        """A hidden copy for a figure, light by default. Call its `paint_into`, then `deleteLater`."""
        copy = Plot(header_lines=2 if self.picture.note else 0, theme=theme or Theme())
        copy.vector, copy.grid = True, self.grid
        copy.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        copy.resize(width, height)
        copy.show()
        copy._layers = {name: marks for name, marks in self._layers.items() if not name.startswith("_")}
        copy.show_picture(replace(self.picture, hint=""))
        copy.box.setRange(xRange=self.box.viewRange()[0], yRange=self.box.viewRange()[1], padding=0)
        copy.item.layout.activate()
        return copy

    def paint_into(self, painter: QPainter, area: QRectF) -> None:
        painter.fillRect(area, self.theme.colour("paper"))
        self.scene().render(painter, area, self.item.geometry())

    def position_of(self, x: float, y: float) -> QPoint:
        """The point of the viewport that shows (x, y)."""
        return self.mapFromScene(self.box.mapToScene(self.view.pixel(x, y)))

    def hover(self, at: QPointF | None) -> None:
        """The pointer rests at a pixel of the inner area, or has left it."""

    def click(self, at: QPointF, modifiers: Qt.KeyboardModifier) -> None:
        self.clicked.emit(*self.view.data(at))

    def _follow_theme(self) -> None:
        """Most plots are hidden, and can wait until they are shown."""
        if self.isVisible() and self._styled_for != self.theme:
            self._restyle()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._follow_theme()

    def _restyle(self) -> None:
        self._styled_for = self.theme
        self.setBackground(self.theme.colour("paper"))
        self._refresh()

    def _refresh(self) -> None:
        picture, theme = self.picture, self.theme
        words = Words(picture.title, picture.note, picture.hint or self._hint)
        self._header.write(words, self.marks, theme, self.width() - 14, roomy=self.height() > 260)
        margins = 7, self._header.needed_height + 4, (7 if picture.right else 14) * theme.scale, 2
        if margins != self._margins:
            self._margins = margins
            self.item.layout.setContentsMargins(*margins)
        self.axes["bottom"].describe(picture.x, theme, self.box.width())
        self.axes["left"].describe(picture.y, theme, self.box.height())
        if self.axes["right"].isVisible() != (picture.right is not None):
            self.axes["right"].setVisible(picture.right is not None)
            self.axes["right"].setWidth(0)
        if picture.right is not None:
            (low, high), (bottom, top) = picture.y.limits, picture.right.limits
            level = [bottom + (y - low) / (high - low) * (top - bottom) for y in self.box.viewRange()[1]]
            if level != self.axes["right"].range:
                self.axes["right"].setRange(*level)
            self.axes["right"].describe(picture.right, theme, self.box.height())
        self._marks.update()
        self.refreshed.emit()

    def _view_moved(self) -> None:
        self._marks.resize(self.box.size())
        self._refresh()
        self.reframed.emit()

    def _moved_by_hand(self) -> None:
        self.zoomed = True
        self._move_linked()

    def _move_linked(self) -> None:
        if self._linked is not None and not self.isHidden():
            across, up = self.box.viewRange()
            self._linked.zoomed = self.zoomed
            self._linked.box.setRange(xRange=across, yRange=up, padding=0)

    def _paint_marks(self, painter: QPainter) -> None:
        view = self.view
        if not (view.right > view.left and view.top > view.bottom):
            return
        canvas = Canvas(painter, self.theme, view, self.vector)
        painter.setClipRect(QRectF(0, 0, view.width, view.height), Qt.ClipOperation.IntersectClip)
        if self.grid:
            self._paint_grid(canvas)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for mark in self.marks:
            mark.paint(canvas)

    def _paint_grid(self, canvas: Canvas) -> None:
        view, colour = replace(canvas.view, log_y=False), canvas.theme.colour("border", 0.4)
        if self._grid[0] != (key := (view, self.picture.x, self.picture.y, canvas.theme)):
            across = self.axes["bottom"].tickValues(view.left, view.right, view.width)
            up = self.axes["left"].tickValues(view.bottom, view.top, view.height)
            x, y = ([tick for _, ticks in levels[:2] for tick in ticks] for levels in (across, up))
            self._grid = key, view.x_pixels(x).round().tolist(), view.y_pixels(y).round().tolist()
        for left in self._grid[1]:
            canvas.painter.fillRect(QRectF(left, 0, 1, view.height), colour)
        for top in self._grid[2]:
            canvas.painter.fillRect(QRectF(0, top, view.width, 1), colour)

    def _inner(self, event: QMouseEvent) -> QPointF:
        return self.box.mapFromScene(self.mapToScene(event.position().toPoint()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        at = self._inner(event)
        if event.button() == Qt.MouseButton.LeftButton and self.box.rect().contains(at):
            self.hover(None)
            self._pressed, self._panning = at, False
            tools = (*self.tools, self.last_tool)
            self._dragging = next((t for t in tools if t.press(self, at, event.modifiers())), None)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        at = self._inner(event)
        if not event.buttons() & Qt.MouseButton.LeftButton:
            self._end_drag(at)  # a dialog took the release
        if self._dragging is not None:
            self._dragging.move(self, at)
        elif self._pressed is None:
            shapes = (tool.cursor(self, at) for tool in (*self.tools, self.last_tool))
            inside = self.box.rect().contains(at)
            shape = next((shape for shape in shapes if shape is not None), None) if inside else None
            self.viewport().setCursor(shape or Qt.CursorShape.ArrowCursor)
            cut = "".join(f"<p>{html.escape(text)}</p>" for text in self._header.cut)
            self.setToolTip(cut + self.about if at.y() < 0 else "")
            self.hover(at if inside else None)
        elif self._panning or (at - self._pressed).manhattanLength() > _CLICK_PIXELS:
            (x0, y0), (x1, y1) = map(replace(self.view, log_y=False).data, (self._pressed, at))
            self._pressed, self._panning = at, True
            self.box.translateBy(x=x0 - x1, y=y0 - y1)
            self._moved_by_hand()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            is_click = self._pressed is not None and self._dragging is None and not self._panning
            self._end_drag(self._inner(event))
            if is_click:
                self.click(self._inner(event), event.modifiers())

    def _end_drag(self, at: QPointF) -> None:
        tool, self._dragging, self._pressed = self._dragging, None, None
        if tool is not None:
            tool.release(self, at)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
        if self._dragging is None and event.button() == Qt.MouseButton.LeftButton:
            self._pressed = None
            self.reframe(force=True)

    def leaveEvent(self, event: QEvent) -> None:
        self.hover(None)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        # To reuse a submenu, a builder adds its action. With `addMenu` it would be deleted with this menu.
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for build in self.menu_builders:
            build(menu)
        menu.addSeparator()
        menu.addAction("Reset the view", lambda: self.reframe(force=True))
        menu.popup(event.globalPos())

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        if hasattr(self, "_margins"):  # pyqtgraph's constructor calls this too
            self._refresh()
