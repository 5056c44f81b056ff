"""Rewrite the tables and figures of docs/studies.md from full runs of the studies.

    python -m tests.study_tables FOLDER --data PAPER_DATA [--again automatic]

FOLDER keeps the runs, so after a change to one method only that method need be run again.
"""

import argparse
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ransac_explorer.baselines import RIVALS
from ransac_explorer.core.run import threaded_run
from ransac_explorer.gui.exporting.figures import ensure_application, render
from ransac_explorer.gui.study.figures import panel_of
from ransac_explorer.study.catalog import Options, make_study
from ransac_explorer.study.charts import Table, figure, percent
from ransac_explorer.study.journal import Journal
from ransac_explorer.study.report import markdown_table
from ransac_explorer.study.running import run_study

ROOT = Path(__file__).parent.parent
PAGE = ROOT / "docs" / "studies.md"
# The paper's Table 2, and the counts in its text.
PAPER_MEDICAL = {
    "liver": {"mse": 0.851, "lmls": 0.159, "ransac": 0.084, "pransac": 0.071},
    "heart": {"mse": 0.236, "lmls": 0.248, "ransac": 0.049, "pransac": 0.027},
    "thyroid": {"mse": 0.043, "lmls": 0.032, "ransac": 0.011, "pransac": 0.008},
    "haberman": {"mse": 0.709, "lmls": 0.207, "ransac": 0.021, "pransac": 0.011},
}
PAPER_OUTLIERS = (100, 92, 37, 78)


def finished(name, args):
    study = make_study(name, Options(rivals=name.startswith("case"), data=args.data))
    journal = Journal(args.folder / name, study)
    for key in [key for key, record in journal.finished.items() if re.match(args.again, record["method"])]:
        del journal.finished[key]
    with journal.appending() as append:
        results = run_study(study, threaded_run(args.n_jobs), journal.finished, append)
    print(f"{name}: {len(results):,} runs, {len(results.failures)} failed", flush=True)
    return study, results


def means(study, results):
    table = study.tables(results)[0]
    rows = [tuple(cell.partition(" ±")[0] for cell in row) for row in table.rows]
    return replace(
        table, header=("ξ", *(name.removesuffix(" network") for name in table.header[1:])), rows=rows
    )


def claims(done):
    def error(name, method, share):
        return done[name][1].where(method=method, outlier_share=share).mean("rmse")

    def ratio(name, other):
        return f"{100 * error(name, 'pransac', 0.5) / error(name, other, 0.5):,.0f}%"

    rows = [
        ("Case I, 40%: RANSAC's RMSE", "0.1266", figure(error("case-1", "ransac", 0.4))),
        ("Case I, 40%: PRANSAC's RMSE", "0.0864", figure(error("case-1", "pransac", 0.4))),
        ("Case I, 40%: Automatic's RMSE", "–", figure(error("case-1", "automatic", 0.4))),
        ("Case I, 50%: PRANSAC's RMSE", "under 0.1", figure(error("case-1", "pransac", 0.5))),
        ("Case II, 50%: PRANSAC ÷ LMLS", "34%", ratio("case-2", "lmls")),
        ("Case II, 50%: PRANSAC ÷ RANSAC", "66%", ratio("case-2", "ransac")),
        ("Building, 50%: PRANSAC ÷ MSE", "56%", ratio("building", "mse")),
        ("Building, 50%: PRANSAC ÷ LMLS", "68%", ratio("building", "lmls")),
        ("Building, 50%: PRANSAC ÷ RANSAC", "80%", ratio("building", "ransac")),
    ]
    return Table("", ("Measure", "Paper", "Here"), rows)


def rival_wins(done):
    rows = []
    for name in ("case-1", "case-2"):
        study, results = done[name]
        for share in study.values:
            ours = results.where(method="automatic", outlier_share=share).values("rmse")
            for method in (method for method in study.methods if method.name in RIVALS):
                theirs = results.where(method=method.name, outlier_share=share).values("rmse")
                if theirs.mean() < ours.mean():
                    lead = ours - theirs
                    gap = f"{lead.mean():.4f} ± {lead.std(ddof=1) / np.sqrt(len(lead)):.4f}"
                    rows.append(
                        (name, percent(share), method.label, figure(theirs.mean()), figure(ours.mean()), gap)
                    )
    header = ("Study", "ξ", "Rival", "Its RMSE", "Automatic's", "Its lead ± standard error")
    return Table("", header, rows or [("none",) + ("–",) * 5])


def medical(study, results):
    scores, _, flags, choices = study.tables(results)
    rows = []
    for row, paper in zip(scores.rows, PAPER_MEDICAL.values(), strict=True):
        theirs = (f" ({paper[method.name]})" if method.name in paper else "" for method in study.methods)
        rows.append((row[0], *(ours + other for ours, other in zip(row[1:], theirs, strict=True))))
    counted = [(*row, str(count)) for row, count in zip(flags.rows, PAPER_OUTLIERS, strict=True)]
    return {
        "medical": replace(scores, rows=rows),
        "medical-untrimmed": study.tables(results)[1],
        "medical-outliers": Table("", (*flags.header, "PRANSAC in the paper"), counted),
        "medical-settings": choices,
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--again", default="$^", help="a pattern for the methods to run afresh")
    parser.add_argument("--n-jobs", type=int, default=-1)
    args = parser.parse_args()
    done = {name: finished(name, args) for name in ("case-1", "case-2", "breakdown", "building", "medical")}
    study, results = done["breakdown"]
    tables = {
        "claims": claims(done),
        "rival-wins": rival_wins(done),
        **{name: means(*done[name]) for name in ("case-1", "case-2", "building")},
        **dict(zip(("breakdown", "breakdown-events"), study.tables(results), strict=True)),
        **medical(*done["medical"]),
    }
    page = PAGE.read_text("utf-8")
    for name, table in tables.items():
        marker = f"<!-- {name} -->\n"
        before, after = page.split(marker)
        page = before + marker + markdown_table(table) + "\n" + re.sub(r"\A(\|.*\n)*", "", after)
    PAGE.write_text(page, "utf-8")
    ensure_application()
    charts = study.charts(results)
    panels = [panel_of(charts[name]) for name in ("model-wise", "point-wise")]
    (ROOT / "assets").mkdir(exist_ok=True)
    (ROOT / "assets" / "breakdown.png").write_bytes(render(panels, "png", dpi=120))


if __name__ == "__main__":
    main()
