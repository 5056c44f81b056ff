"""Rivals in the Fit view."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from ransac_explorer import datasets
from ransac_explorer.baselines import fit_rival
from ransac_explorer.gui.study.rivals import RivalCurves
from ransac_explorer.tables.memory import table_from
from tests.gui.driving import count_colour, settle, slide


def tick_rival(window, name):
    rivals = window.view.findChild(RivalCurves)
    action = rivals.curves[name].action
    rivals.menu.popup(window.mapToGlobal(window.rect().center()))
    QTest.mouseClick(rivals.menu, Qt.MouseButton.LeftButton, pos=rivals.menu.actionGeometry(action).center())
    rivals.menu.close()
    settle(window)
    return action


def curve_of(window, label):
    return next((mark for mark in window.view.data_plot.marks if mark.label.startswith(label)), None)


def test_a_rival_is_drawn_follows_the_data_and_goes_away(window):
    view = window.view
    tick_rival(window, "lmeds")
    assert count_colour(view.data_plot, "series-4") > 100
    slide(view.data_panel.parts["data.outlier_share"].slider, 0.45, 0.2)
    settle(window)
    expected = fit_rival("lmeds", view.document.result.problem).predict(view.scene.curve_inputs)
    assert view.document.state.source.outlier_share < 0.3
    assert np.array_equal(curve_of(window, "LMedS").y, expected)
    tick_rival(window, "lmeds")
    assert count_colour(view.data_plot, "series-4") == 0


def test_with_several_inputs_a_rival_is_shown_in_a_slice(window):
    assert tick_rival(window, "lowess").isChecked() and curve_of(window, "LOWESS")
    window.open_table(*table_from(*datasets.generate("surface", n_rows=200)))
    settle(window)
    assert curve_of(window, "LOWESS") is None
    action = tick_rival(window, "lowess")
    assert not action.isEnabled() and "one input" in action.toolTip()
    tick_rival(window, "lmls")
    assert window.view.scene.kind == "slice-0" and curve_of(window, "LMLS")
