"""What the user asked for, `"auto"` included."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ransac_explorer.core.catalog import FAMILIES, NOISE_MODELS, SHAPES
from ransac_explorer.core.equation import equation_of
from ransac_explorer.core.parameters import AUTO, check, chosen, setting

POINT_WISE, MODEL_WISE = "point-wise", "model-wise"
MAX_TRIALS = 1_000_000
MAX_AUTOMATIC_TRIALS = 10_000
MAX_STRUCTURES = 30
POINT_WISE_ONLY = ("min_support", "span", "support_share")
MODEL_WISE_ONLY = ("stop_share",)
CURVE_ONLY = (
    *("model", "shared", "noise_model", "period", "outlier_side", "wrap"),
    *("hidden_units", "trial_hidden_units", "degree", "n_buckets"),
)

_COUNT: dict[str, Any] = {"words": (AUTO,), "kinds": (int,), "low": 1}
_POSITIVE: dict[str, Any] = {"words": (AUTO,), "kinds": (float,), "low": 0, "low_open": True}
_OPTIONAL: dict[str, Any] = _POSITIVE | {"kinds": (float, type(None))}
_PROBABILITY: dict[str, Any] = {"kinds": (float,), "low": 0, "high": 1, "low_open": True, "high_open": True}
_SHARE: dict[str, Any] = {"kinds": (float,), "low": 0, "high": 1, "low_open": True}


@dataclass(frozen=True)
class Settings:
    """Making one checks every value, and raises `ValueError` naming the setting."""

    method: str = setting(
        POINT_WISE,
        "method",
        "Start from the rows that many trials agree with (point-wise) or from the best trial (model-wise).",
        words=(POINT_WISE, MODEL_WISE),
    )
    model: Any = setting(
        AUTO,
        "model",
        "The family of curves, or the equation, to fit.",
        words=FAMILIES,
        takes_regressor=True,
        takes_equation=True,
    )
    shared: Any = setting(
        (),
        "shared parameters",
        "With groups, the parameters of an equation or a line that have one value in all of them.",
        takes_names=True,
    )
    shape: Any = setting(
        None,
        "shape",
        "The shape to find among points, by perpendicular distance. With none, a curve is fitted.",
        words=SHAPES.names,
        kinds=(type(None),),
    )
    n_structures: Any = setting(
        1, "structures", "How many shapes or curves the rows hold.", high=MAX_STRUCTURES, **_COUNT
    )
    noise_model: str = setting(
        AUTO,
        "noise model",
        "How good rows scatter: evenly, in proportion to the fit, as counts do, by a smooth profile, or with "
        "a long tail. The mixture refinement uses it.",
        words=NOISE_MODELS,
    )
    period: Any = setting(
        AUTO,
        "period",
        "The length of each cycle, in the input's units (seconds for dates). With none, no cycle is sought.",
        several=True,
        **_OPTIONAL,
    )
    outlier_side: str = setting(
        "both",
        "outlier side",
        "The side of the curve on which rows may be flagged. With one side, the curve is a baseline.",
        words=("both", "above", "below"),
    )
    wrap: Any = setting(AUTO, "wrap", "The full turn of a target that is an angle, such as 360.", **_OPTIONAL)
    hidden_units: Any = setting(
        AUTO, "hidden units", "The size of the final network.", high=100, family="network", **_COUNT
    )
    trial_hidden_units: Any = setting(
        AUTO,
        "trial hidden units",
        "The size of each trial's small network.",
        high=20,
        family="network",
        **_COUNT,
    )
    degree: Any = setting(
        AUTO, "degree", "The degree of a polynomial model.", high=15, family="polynomial", **_COUNT
    )
    outlier_fraction: Any = setting(
        AUTO,
        "outlier share",
        "The largest share of the rows that you believe to be outliers.",
        symbol="ε",
        words=(AUTO,),
        kinds=(float,),
        low=0,
        high=1,
        high_open=True,
    )
    subset_size: Any = setting(
        AUTO, "subset size", "The rows drawn for each trial.", symbol="s", high=2_000, **_COUNT
    )
    noise: Any = setting(
        AUTO, "noise", "The scatter of good rows, in the units of the target.", symbol="σ", **_POSITIVE
    )
    n_trials: Any = setting(
        AUTO, "trials", "How many random subsets are tried.", symbol="N′", high=MAX_TRIALS, **_COUNT
    )
    min_support: Any = setting(
        AUTO,
        "minimum support",
        "How many trials must agree with a row for it to join the starting set: a count, or a share.",
        symbol="H",
        words=(AUTO, "median"),
        kinds=(int, float),
        low=0,
    )
    early_stop: Any = setting(
        AUTO,
        "early stop",
        "End the trials once the outcome is clear. Automatic: only when the number of trials is automatic.",
        words=(AUTO,),
        kinds=(bool,),
    )
    stop_share: float = setting(
        0.85,
        "stop share",
        "Stop early at a trial that this share of rows agrees with.",
        symbol="T/n",
        **_SHARE,
    )
    span: Any = setting(
        AUTO, "span", "The range that outliers spread over, for the theory.", symbol="V", **_POSITIVE
    )
    support_share: float = setting(
        0.56,
        "support share",
        "The share of trials that the bound on N′ asks of a row.",
        symbol="H/N′",
        **_SHARE,
    )
    n_buckets: int = setting(
        5,
        "buckets",
        "With one input, each subset covers this many equal stretches of it.",
        symbol="b",
        kinds=(int,),
        low=1,
        high=1000,
    )
    min_distance: Any = setting(
        AUTO,
        "minimum distance",
        "With several inputs, no two rows of a subset are closer than this, in the inputs' own units.",
        words=(AUTO,),
        kinds=(float,),
        low=0,
    )
    confidence: float = setting(
        0.99, "confidence", "The chance asked for that the trials are enough.", symbol="p", **_PROBABILITY
    )
    inlier_probability: float = setting(
        0.95,
        "inlier probability",
        "The share of good rows that lie within the threshold t.",
        symbol="α",
        **_PROBABILITY,
    )
    refinement: str = setting(
        "mixture",
        "refinement",
        "Weigh rows by their chance of being good (mixture), or keep those within t (the paper's threshold).",
        words=("mixture", "threshold"),
    )
    false_discovery_rate: float = setting(
        0.01,
        "false-discovery rate",
        "The share of flags that may fall on good rows, under the mixture refinement.",
        symbol="Q",
        **_PROBABILITY,
    )
    pretest: Any = setting(
        AUTO,
        "pre-test",
        "Stop scoring a hopeless trial early, under the mixture refinement. Automatic: where it saves time.",
        words=(AUTO,),
        kinds=(bool,),
    )
    random_state: int = setting(
        0, "seed", "One seed gives one answer, on any number of cores.", kinds=(int,), low=0, high=2**32 - 1
    )

    def __post_init__(self) -> None:
        check(self)
        equation_of(self.model)
        names = [self.shared] if isinstance(self.shared, str) else self.shared
        object.__setattr__(self, "shared", tuple(dict.fromkeys(names)))
        if not isinstance(self.period, str | Real | None):  # settings are cache keys, so must be hashable
            object.__setattr__(self, "period", tuple(map(float, self.period)))
        if not isinstance(self.min_support, str | Integral) and self.min_support > 1:
            raise ValueError(
                f"min_support must be a whole count or a share up to 1, not {self.min_support!r}."
            )

    def for_typical_error(self, error: float) -> "Settings":
        """With known errors, σ is the factor on them. The engine takes the σ of a row of typical error."""
        return self if error == 1 or self.noise == AUTO else replace(self, noise=self.noise * error)

    @property
    def asked_model(self) -> Any:
        """The model that the user named, or implied by giving its size; otherwise `"auto"`."""
        implied = "network" if self.hidden_units != AUTO else "polynomial" if self.degree != AUTO else AUTO
        return chosen(self.model, "series" if self.periods else implied)

    @property
    def periods(self) -> tuple[float, ...] | None:
        """Those that were given, shortest first; None if they are to be found."""
        if isinstance(self.period, str):
            return None
        if self.period is None:
            return ()
        given = self.period if isinstance(self.period, tuple) else [self.period]
        return tuple(sorted(set(map(float, given))))

    @property
    def side(self) -> int:
        """The sign of the residuals that may be flagged; 0 for both."""
        return {"both": 0, "above": 1, "below": -1}[self.outlier_side]

    @property
    def unused(self) -> tuple[str, ...]:
        """The settings that the method, or the choice between a curve and a shape, leaves with no effect."""
        of_method = MODEL_WISE_ONLY if self.method == POINT_WISE else POINT_WISE_ONLY
        return (*of_method, *(CURVE_ONLY if self.shape else ["shape"]))

    @property
    def paper_mode(self) -> bool:
        return self.refinement == "threshold"


# The settings of the paper's experiments with one input (its section 5.1).
PAPER_SETTINGS = Settings(
    model="network",
    hidden_units=10,
    outlier_fraction=0.4,
    subset_size=7,
    noise=0.05,
    min_support="median",
    span=1.0,
    early_stop=False,
    refinement="threshold",
)
