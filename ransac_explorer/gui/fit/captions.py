"""What the timeline says of the start, a round and the result, and the counts that others share with it."""

from ransac_explorer.core.notes import counted
from ransac_explorer.core.outcome import BEST_SUPPORTED
from ransac_explorer.core.settings import MODEL_WISE
from ransac_explorer.gui.plots.axes import show_number
from ransac_explorer.result import Result


def counts(result: Result, between: str = ", ") -> str:
    """For example "304 inliers, 197 outliers"."""
    outliers = result.problem.n_rows - result.n_inliers
    return f"{counted(result.n_inliers, 'inlier')}{between}{counted(outliers, 'outlier')}"


def of_both(*results: Result, between: str = ". ") -> str:
    return between.join(f"{item.settings.method.capitalize()}: {counts(item)}" for item in results)


def of_start(result: Result) -> str:
    rows, lead = counted(result.set_sizes[0], "row"), f"Starting set{_whose(result)}"
    if not result.settings.paper_mode:
        return f"{lead}: {rows}. The start that won: {result.start_name}"
    if result.start_name == BEST_SUPPORTED:
        return f"{lead}: the best-supported {rows}, since too few qualified"
    if result.settings.method == MODEL_WISE:
        where = " of each stretch" if result.votes.trials.local else ""
        return f"{lead}: the {rows} that agree with the best trial{where}"
    return f"{lead}: {rows}, chosen by their votes at H = {result.plan.min_support:,}"


def of_round(result: Result, index: int, size: int) -> str:
    return (
        f"Round {index} of {len(result.rounds) - 1}{_whose(result)}: refitted to {counted(size, 'row')}, "
        f"residual RMSE {show_number(result.rounds[index].rmse, 3)}"
    )


def of_result(result: Result) -> str:
    return f"Result: {counts(result)}. Press play to see how."


def _whose(result: Result) -> str:
    return "" if result.traced_structure is None else f" (structure {result.traced_structure})"
