"""The scale of an image's colours."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF

from ransac_explorer.core.problem import Variable
from ransac_explorer.gui.plots.axes import round_ticks, show_value
from ransac_explorer.gui.plots.canvas import Canvas, Viewport
from ransac_explorer.gui.plots.marks import Image

_WIDTH, _MARGIN, _STEPS = 11, 6, 64


@dataclass(frozen=True, eq=False)
class ColourBar:
    """It stands at the plot's right edge, and says what `image` shows of a `variable`."""

    image: Image
    variable: Variable
    label: str = ""

    def paint(self, canvas: Canvas) -> None:
        painter, theme, view = canvas.painter, canvas.theme, canvas.view
        low, high = self.image.limits or (0.0, 1.0)
        ticks = {tick: show_value(self.variable, tick, 8) for tick in round_ticks(low, high)}
        painter.setFont(font := theme.font(0.88))
        metrics, width, margin = QFontMetricsF(font), _WIDTH * theme.scale, _MARGIN * theme.scale
        line, widest = metrics.height(), max(map(metrics.horizontalAdvance, ticks.values()), default=0)
        left = view.width - (width + widest + line + 3 * margin)
        painter.fillRect(QRectF(left, 0, view.width, view.height), theme.colour("paper"))
        bar = QRectF(left + margin, line, width, max(view.height - 2 * line, 1))
        pixels = replace(canvas, view=Viewport(0, view.width, view.height, 0, view.width, view.height))
        ramp = np.linspace(low, high, _STEPS)[:, None]
        replace(self.image, values=ramp, extent=(bar.left(), bar.right(), bar.bottom(), bar.top())).paint(
            pixels
        )
        painter.setPen(theme.colour("muted"))
        for tick, text in ticks.items():
            level = bar.bottom() - (tick - low) / ((high - low) or 1.0) * bar.height()
            box = QRectF(bar.right() + margin / 2, level - line / 2, widest + 1, line)
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
        painter.save()
        painter.translate(view.width - line - margin / 2, view.height)
        painter.rotate(-90)
        name = metrics.elidedText(self.variable.label, Qt.TextElideMode.ElideMiddle, view.height)
        painter.drawText(QRectF(0, 0, view.height, line), Qt.AlignmentFlag.AlignCenter, name)
        painter.restore()

    def swatch(self, canvas: Canvas, centre: QPointF) -> None:
        pass
