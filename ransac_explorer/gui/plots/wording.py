"""A lesson's own words for what the plots say."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ransac_explorer.gui.plots.picture import Picture


@dataclass(frozen=True)
class Wording:
    """`words` replaces whole phrases. A mark or part of a note that begins as in `hidden` is left out."""

    words: Mapping[str, str] = field(default_factory=dict)
    hidden: tuple[str, ...] = ()

    def text(self, text: str) -> str:
        if not (phrases := sorted(filter(None, self.words), key=len, reverse=True)):
            return text
        pattern = rf"(?<!\w)({'|'.join(map(re.escape, phrases))})(?!\w)"
        return re.sub(pattern, lambda found: self.words[found[0]], text).strip()

    def picture(self, picture: Picture) -> Picture:
        if not (self.words or self.hidden):
            return picture
        marks: list[Any] = [
            mark for mark in picture.marks if not (mark.label and mark.label.startswith(self.hidden))
        ]
        return replace(
            picture,
            marks=[replace(mark, label=self.text(mark.label)) if mark.label else mark for mark in marks],
            x=replace(picture.x, label=self.text(picture.x.label)),
            y=replace(picture.y, label=self.text(picture.y.label)),
            title=self.text(picture.title),
            right=picture.right and replace(picture.right, label=self.text(picture.right.label)),
            note=self.text(
                " · ".join(part for part in picture.note.split(" · ") if not part.startswith(self.hidden))
            ),
            hint="" if picture.hint.startswith(self.hidden) else picture.hint,
        )
