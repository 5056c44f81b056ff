"""`ransac-explorer lessons`: the names that `--lesson` takes."""

import argparse

from ransac_explorer.lessons import lesson_content, lesson_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--titles", action="store_true", help="give each lesson's title beside its name")


def run(args: argparse.Namespace) -> int:
    width = max(map(len, lesson_files())) + 2
    for name in lesson_files():
        print(f"{name:<{width}}{lesson_content(name)['title']}" if args.titles else name)
    return 0
