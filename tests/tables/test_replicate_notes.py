"""Notes on a table with many rows at each value of its input."""

from ransac_explorer import PointWiseRANSAC
from tests.groups.plates import plates


def test_bad_wells_among_good_ones_are_no_stretch():
    frame = plates(40)
    model = PointWiseRANSAC(model="dose-response").fit(frame[["dose"]], frame.response)
    assert not model.inlier_mask_[frame.bad].any()
    assert "flagged-stretch" not in [note.code for note in model.notes_]
