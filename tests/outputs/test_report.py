from html.parser import HTMLParser

import pandas as pd
import pytest

from ransac_explorer.export import report
from ransac_explorer.export.report import report_html
from tests.outputs.examples import STATES, file_state, judgement, line, solve


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + "|"


@pytest.mark.parametrize("name", STATES)
def test_it_lists_each_flagged_row_and_the_method(tmp_path, name):
    state = STATES[name](tmp_path)
    rows, result = solve(state)
    text = Page(report_html("Title", rows, result)).text
    flagged = judgement(result)[0]
    assert [f"|{rows.name(row)}|" in text for row in range(len(flagged))] == flagged
    assert f"(seed {state.settings.random_state})" in text and f"{sum(flagged)} of {len(flagged)}" in text
    assert ("By hand" in text) == bool(state.edits)


def test_hand_edits_and_skipped_rows_are_counted(tmp_path):
    text = report_html("", *solve(STATES["mixed file"](tmp_path)))
    assert "By hand: 1 row changed, 2 rows added, 1 row erased, 1 row forced in, 1 row forced out." in text
    assert "Left out: 10 rows outside the chosen range; 1 row with “dose” missing" in text


def test_the_users_text_stays_text(tmp_path):
    X, y = line()
    pd.DataFrame({"x<b>": X[:, 0], "y<script>": y, "note": "<i>&amp;"}).to_csv(
        tmp_path / "a.csv", index=False
    )
    state = file_state(tmp_path / "a.csv", target="y<script>", inputs=["x<b>"])
    page = Page(report_html("</title><u>", *solve(state), [('"><s>', b"png")], "note"))
    assert not {"b", "script", "i", "u", "s"} & {tag for tag, _ in page.tags}
    assert all(text in page.text for text in ("x<b>", "y<script>", "<i>&amp;", "</title><u>"))
    assert [item for tag, item in page.tags if tag == "img"] == [
        {"alt": '"><s>', "src": "data:image/png;base64,cG5n"}
    ]


def test_a_long_list_is_cut_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MOST_ROWS", 2)
    text = report_html("", *solve(STATES["file"](tmp_path)))
    assert "The first 2 of 6" in text and text.count("<td>off the curve") == 2
