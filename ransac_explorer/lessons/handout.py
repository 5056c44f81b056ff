"""A lecture as one web page of pictures and text. It has no script, and loads nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

from ransac_explorer.formats.web_page import page_opening, png_address
from ransac_explorer.lessons.lecture import Lecture
from ransac_explorer.lessons.lesson import Lesson
from ransac_explorer.lessons.questions import ChoiceQuestion, Question

_STYLE = """
body { font: 17px/1.55 system-ui, sans-serif; color: #1c2230; background: #fff; overflow-wrap: anywhere; }
body { max-width: 50em; margin: 2em auto; padding: 0 1em; }
h2 { margin-top: 2.5em; border-bottom: 2px solid #d8dce4; }
h3 { margin-top: 2.2em; }
p { white-space: pre-line; }
a, summary { color: #1769c2; cursor: pointer; }
figure { margin: 1.4em 0; break-inside: avoid; }
figcaption { font-weight: 600; }
small, th { color: #5f6878; }
img { vertical-align: top; }
th, td { text-align: left; padding-right: 1.4em; }
dt { font-weight: bold; }
.task, .question { padding: 0.5em 0.9em; margin: 1em 0; border-radius: 6px; background: #fdf4dc; }
.question { background: #eef4fc; }
"""


@dataclass(frozen=True)
class Illustration:
    """A PNG, with the title of its plot and its `share` of the page's width."""

    title: str
    png: bytes
    share: float


@dataclass(frozen=True)
class Snapshot:
    """The view at one moment of the lesson's `page`, with its `caption` and any tables of results."""

    page: int
    caption: str
    pictures: Sequence[Illustration]
    tables: Sequence[Sequence[Sequence[str]]] = ()


def handout_html(lecture: Lecture, snapshots: Sequence[Sequence[Snapshot]]) -> str:
    """`snapshots` has those of each lesson."""
    contents, body = [], []
    numbered = enumerate(zip(lecture.lessons, snapshots, strict=True), 1)
    for chapter, entries in groupby(numbered, lambda entry: entry[1][0].script.chapter):
        contents.append(f"<p><b>{escape(chapter)}</b></p><ol>" if chapter else "<ol>")
        body.append(f"<h2>{escape(chapter)}</h2>" if chapter else "")
        for number, (lesson, own) in entries:
            title = escape(lesson.title)
            contents.append(f'<li value="{number}"><a href="#lesson-{number}">{title}</a>')
            body += [f'<h3 id="lesson-{number}">{number}. {title}</h3>', *_lesson(lesson, own)]
        contents.append("</ol>")
    terms = {term: meaning for lesson in lecture.lessons for term, meaning in lesson.script.terms.items()}
    glossary = [f"<dt>{escape(term)}<dd>{escape(meaning)}" for term, meaning in terms.items()]
    parts = [page_opening(lecture.title, _STYLE), "<nav>", *contents, "</nav>", *body]
    parts += ["<h2>Terms</h2>", "<dl>", *glossary, "</dl>"] if terms else []
    return "\n".join([*parts, "<p><small>Made with RANSAC Explorer.</small></p>", "</html>\n"])


def _lesson(lesson: Lesson, snapshots: Sequence[Snapshot]) -> Iterator[str]:
    yield _paragraphs(lesson.script.text)
    for number, page in enumerate(lesson.pages):
        caption = page.change.caption if page.change else ""
        figures = "\n".join(_figure(item, caption) for item in snapshots if item.page == number)
        if page.question is None:
            yield figures
            if number == 0 and lesson.script.task:
                yield f'<p class="task"><b>To try in RANSAC Explorer:</b> {escape(lesson.script.task)}</p>'
        elif not page.answered:
            yield f'<div class="question">{_asked(page.question)}{figures}'
        else:
            text = page.question.answer_text
            answer = f"<p><b>{escape(text)}</b></p>" if text else ""
            answer += _paragraphs(page.question.why) + figures
            yield f"<details><summary>Answer</summary>{answer}</details></div>" if answer else "</div>"


def _paragraphs(text: str) -> str:
    return "".join(f"<p>{escape(paragraph)}</p>" for paragraph in text.split("\n\n") if paragraph.strip())


def _asked(question: Question) -> str:
    options = question.options if isinstance(question, ChoiceQuestion) else ()
    listed = "".join(f"<li>{escape(option)}" for option in options)
    asked = f"<p><b>Question.</b> {escape(question.ask)}</p>"
    return f'{asked}<ol type="A">{listed}</ol>' if options else asked


def _figure(snapshot: Snapshot, caption: str) -> str:
    images = (
        f'<img alt="{escape(item.title)}" style="width: {item.share:.1%}" src="{png_address(item.png)}">'
        for item in snapshot.pictures
    )
    tables = (
        "<table>"
        + "".join(
            "<tr>" + "".join(f"<{'td' if line else 'th'}>{escape(cell)}" for cell in cells)
            for line, cells in enumerate(table)
        )
        + "</table>"
        for table in snapshot.tables
    )
    heading = f"<figcaption>{escape(caption)}</figcaption>" if caption else ""
    footing = f"<div><small>{escape(snapshot.caption)}</small></div>" if snapshot.caption else ""
    return f"<figure>{heading}{''.join(images)}{footing}{''.join(tables)}</figure>"
