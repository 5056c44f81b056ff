"""`ransac-explorer study`: run a repeated experiment into a folder, or resume it."""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from ransac_explorer import __version__
from ransac_explorer.cli import sweep_options
from ransac_explorer.cli.console import note, progress_bar
from ransac_explorer.cli.options import add_jobs
from ransac_explorer.core.run import threaded_run
from ransac_explorer.study.catalog import RUNS, SEED, STUDIES, Options, make_study, unknown_name

if TYPE_CHECKING:
    from ransac_explorer.study.base import Study

SWEEP = "sweep"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summaries = {name: entry.summary for name, entry in STUDIES.items()}
    summaries[SWEEP] = "your own file or generated data, over the outlier share or any one setting"
    parser.usage = "%(prog)s NAME --output DIR [options]"
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    listing = "\n".join(f"  {name:<13}{summary}" for name, summary in summaries.items())
    parser.description = f"{parser.description}\nRun it again to resume.\n\nstudies:\n{listing}"
    add = parser.add_argument
    add("name", metavar="NAME", help="one of the studies above")
    add("--output", type=Path, required=True, metavar="DIR", help="for results.csv, figures and report.md")
    add(
        "--data",
        type=Path,
        metavar="DIR",
        help="the folder that building and medical read; for sweep, a table",
    )
    add("--runs", type=int, metavar="COUNT", help=RUNS.help)
    add("--seed", type=int, default=0, help=SEED.help)
    add("--methods", metavar="NAME,NAME", help="only these, such as ransac,pransac; a wrong name lists them")
    add("--rivals", action="store_true", help="add scikit-learn's regressors and LOWESS, which take longer")
    add("--no-figures", action="store_true", help="write no PNG files, and so load no Qt")
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster, such as tcp://127.0.0.1:8786")
    add_jobs(parser)
    sweep_options.add_sweep_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from ransac_explorer.study.cluster import cluster_run
    from ransac_explorer.study.journal import Journal
    from ransac_explorer.study.report import failure_lines, markdown_table, write_report
    from ransac_explorer.study.running import run_study

    study, local = _study(args), threaded_run(args.n_jobs)
    if study.exclusive and args.scheduler is not None:
        raise ValueError(f"The {study.name} study measures this machine, so it takes no --scheduler.")
    with progress_bar() as progress:
        here = nullcontext(threaded_run(args.n_jobs, progress))
        with here if args.scheduler is None else cluster_run(args.scheduler, progress) as workers:
            journal = Journal(args.output, study)
            if journal.finished:
                older = "" if journal.begun_by == __version__ else f", begun by version {journal.begun_by}"
                note(f"Keeping the {len(journal.finished):,} finished runs in '{args.output}'{older}.")
            with journal.appending() as append:
                try:
                    results = run_study(study, workers, journal.finished, append)
                finally:
                    workers.stop.set()  # or Ctrl+C would wait for the fits under way

    figures = {} if args.no_figures else study.charts(results) | study.illustrations(local)
    write_report(args.output, study, results, figures)
    if figures:
        from ransac_explorer.gui.study.figures import save_charts

        save_charts(args.output, figures)
    table = study.tables(results)[0]
    print(f"{study.title}. {table.title}\n\n{markdown_table(table)}")
    for line in failure_lines(results):
        note(line)
    print(f"{len(results):,} runs, {len(results.failures):,} failed: see '{args.output}'.", file=sys.stderr)
    return int(len(results.failures) == len(results))


def _study(args: argparse.Namespace) -> "Study":
    if args.name not in (*STUDIES, SWEEP):
        raise unknown_name("study", args.name, [*STUDIES, SWEEP])
    methods = None if args.methods is None else tuple(args.methods.replace(",", " ").split())
    options = Options(args.runs, methods, args.rivals, args.seed, args.data)
    if args.name == SWEEP:
        return sweep_options.sweep_from(args, options)
    if given := sweep_options.given_flags(args):
        raise ValueError(f"{given[0]} is for 'study {SWEEP}'; the study '{args.name}' sets that itself.")
    if args.data is not None and not (args.data.is_dir() or STUDIES[args.name].needs_data):
        raise ValueError(f"There is no folder '{args.data}'. To study a table, use 'study {SWEEP}'.")
    return make_study(args.name, options)
