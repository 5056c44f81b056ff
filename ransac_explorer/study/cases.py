"""The paper's two experiments with one input (its section 5.1)."""

from contextlib import suppress
from dataclasses import replace

from ransac_explorer.core.run import Run
from ransac_explorer.datasets import Recipe
from ransac_explorer.study.catalog import STUDIES, Options
from ransac_explorer.study.charts import FAINT, INK, Axis, Chart, Series, percent
from ransac_explorer.study.draws import Generated
from ransac_explorer.study.methods import AUTOMATIC, PAPER_METHODS, all_methods, chosen_methods
from ransac_explorer.study.sweep import Sweep

PAPER_RUNS = 50


class Case(Sweep):
    def __init__(self, name: str, options: Options) -> None:
        self.name, self.recipe = name, Recipe(name)
        self.offered = all_methods()
        methods = chosen_methods(options, self.offered, (*PAPER_METHODS, AUTOMATIC))
        runs = options.runs or PAPER_RUNS
        super().__init__(STUDIES[name].title, Generated(self.recipe), methods, runs=runs, seed=options.seed)
        self.about = (
            f"y = |x|^(2/3) at 501 points, with noise of 0.1 on x and y. {self.about} RANSAC and PRANSAC "
            "have the paper's settings at every share: 10 hidden units, s = 7, ε = 0.4, σ = 0.05 and H at "
            "the median support. Automatic is given nothing."
        )

    def illustrations(self, run: Run) -> dict[str, Chart]:
        sample = replace(self.recipe, seed=self.seed).sample()
        grid = sample.X_test[:, 0]
        series = [Series("Data", sample.X[:, 0], sample.y, tone=FAINT, style="dots")]
        for method in reversed(self.methods):
            with suppress(ValueError):  # the failure is already among the results
                curve = method.fit(sample.problem, self.seed, run.serial()).model.predict(sample.X_test)
                series.append(Series(method.label, grid, curve, tone=method.tone, style="line"))
        series.append(Series("Truth", grid, sample.y_test, tone=INK, style="dashed"))
        title = f"The first run's fits, with {percent(self.recipe.outlier_share)} outliers"
        caption = "Points and curves far from the truth run off the chart."
        return {"fits": Chart(title, Axis("x", limits=(-2, 2)), Axis("y", limits=(-1, 2)), series, caption)}


def case_1(options: Options) -> Case:
    return Case("case-1", options)


def case_2(options: Options) -> Case:
    return Case("case-2", options)
