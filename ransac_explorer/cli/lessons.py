"""`ransac-explorer lessons`: the names that `--lesson` takes, or a lecture as a web page."""

import argparse

from ransac_explorer.lessons import lesson_content, lesson_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--titles", action="store_true", help="give each lesson's title and chapter too")
    what.add_argument("--html", metavar="PAGE", help="write the course as one web page of pictures and text")
    parser.add_argument("--lecture", metavar="FILE", help="with --html, a saved lecture or lesson instead")


def run(args: argparse.Namespace) -> int:
    if args.html is not None:
        from ransac_explorer.gui.unseen import write_handout
        from ransac_explorer.lessons.lecture import course, load_lecture

        write_handout(
            args.html, course() if args.lecture is None else load_lecture(args.lecture), args.lecture
        )
    elif args.lecture is not None:
        raise ValueError(
            "--lecture goes with --html. To give a lecture, open its file: ransac-explorer FILE."
        )
    elif args.titles:
        width = max(map(len, lesson_files())) + 2
        for name in lesson_files():
            content = lesson_content(name)
            print(f"{name:<{width}}{content['title']} ({content['chapter']})")
    else:
        print(*lesson_files(), sep="\n")
    return 0
