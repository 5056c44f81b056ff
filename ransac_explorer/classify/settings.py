"""What the user asked of a classifier, `"auto"` included. This module imports no numpy."""

from dataclasses import dataclass, replace
from typing import Any

from ransac_explorer.core.parameters import AUTO, check, setting

OLAM, ADALINE, ROLAM, RADALINE, KERNEL_LMS = "olam", "adaline", "rolam", "radaline", "kernel-lms"
METHODS = {ROLAM: "ROLAM", RADALINE: "Radaline", KERNEL_LMS: "Kernel LMS", OLAM: "OLAM", ADALINE: "Adaline"}
GUARDED, TEXTBOOK = "guarded", "textbook"
CONSTANT = "constant"

# Each weight function's tuning constant k, which gives 95% efficiency under Gaussian errors.
TUNING = {
    "andrews": 1.339,
    "bisquare": 4.685,
    "cauchy": 2.385,
    "fair": 1.400,
    "huber": 1.345,
    "logistic": 1.205,
    "talwar": 2.795,
    "welsch": 2.985,
    CONSTANT: 1.0,
}

_PLAIN_FORMS = {ROLAM: OLAM, RADALINE: ADALINE}
_ONLINE = ("learning_rate", "epochs", "shuffle")
_READS = {
    OLAM: ("ridge",),
    ROLAM: ("rule", "weight_function", "ridge", "n_trials"),
    ADALINE: _ONLINE,
    RADALINE: ("rule", "weight_function", *_ONLINE),
    KERNEL_LMS: ("weight_function", *_ONLINE, "kernel", "kernel_width", "radius", "max_centres"),
}
_POSITIVE: dict[str, Any] = {"words": (AUTO,), "kinds": (float,), "low": 0, "low_open": True, "high": 1e6}
_NOT_NEGATIVE: dict[str, Any] = {"words": (AUTO,), "kinds": (float,), "low": 0, "high": 1e12}


@dataclass(frozen=True)
class ClassifierSettings:
    """Making one checks every value, and raises `ValueError` naming the setting."""

    method: str = setting(
        ROLAM,
        "method",
        "ROLAM reweights least squares, Radaline learns row by row, and kernel LMS draws curved boundaries. "
        "OLAM and Adaline are the plain forms.",
        words=tuple(METHODS),
    )
    rule: str = setting(
        GUARDED,
        "rule",
        "Guarded fixes the scale of the errors and balances the classes. Textbook estimates the scale, "
        "and fails where one class is much the largest.",
        words=(GUARDED, TEXTBOOK),
    )
    weight_function: str = setting(
        "bisquare",
        "weight function",
        "How a row's weight falls as its error grows. Constant gives the plain method.",
        words=tuple(TUNING),
    )
    ridge: Any = setting(
        AUTO,
        "ridge",
        "The penalty on large coefficients. Automatic: from the data under the guarded rule, otherwise none.",
        symbol="λ",
        **_NOT_NEGATIVE,
    )
    n_trials: Any = setting(
        AUTO,
        "trials",
        "How many random starts the guarded rule tries, to escape a cluster of wrong labels.",
        symbol="N",
        words=(AUTO,),
        kinds=(int,),
        low=0,
        high=1000,
    )
    learning_rate: Any = setting(
        AUTO,
        "learning rate",
        "The size of each step. A number is held throughout; automatic falls from epoch to epoch.",
        symbol="η",
        **_POSITIVE,
    )
    epochs: Any = setting(
        AUTO,
        "epochs",
        "How many passes are made over the rows.",
        words=(AUTO,),
        kinds=(int,),
        low=1,
        high=1000,
    )
    shuffle: bool = setting(True, "shuffle", "Visit the rows in a new order in each epoch.", kinds=(bool,))
    kernel: str = setting(
        "gaussian", "kernel", "A linear kernel makes kernel LMS an Adaline.", words=("gaussian", "linear")
    )
    kernel_width: Any = setting(
        AUTO, "kernel width", "How far a centre reaches, in standard deviations of the inputs.", **_POSITIVE
    )
    radius: Any = setting(
        AUTO,
        "radius",
        "A row this near to a centre, in standard deviations, adds to it. With 0 every row is a centre.",
        **_NOT_NEGATIVE,
    )
    max_centres: int = setting(
        1000,
        "most centres",
        "Once there are this many centres, every row adds to its nearest one. This bounds the memory.",
        kinds=(int,),
        low=2,
        high=100_000,
    )
    random_state: int = setting(
        0, "seed", "One seed gives one answer, on any number of cores.", kinds=(int,), low=0, high=2**32 - 1
    )

    def __post_init__(self) -> None:
        check(self)

    @property
    def robust(self) -> bool:
        return self.method not in (OLAM, ADALINE) and self.weight_function != CONSTANT

    @property
    def guarded(self) -> bool:
        return self.robust and (self.rule == GUARDED or self.method == KERNEL_LMS)

    @property
    def online(self) -> bool:
        return self.method not in (OLAM, ROLAM)

    @property
    def title(self) -> str:
        if self.method == KERNEL_LMS:
            return f"{'Robust' if self.robust else 'Plain'} kernel LMS"
        return METHODS[self.method if self.robust else self.plain().method]

    def plain(self) -> "ClassifierSettings":
        """The same method with every row at full weight."""
        return replace(self, method=_PLAIN_FORMS.get(self.method, self.method), weight_function=CONSTANT)

    def why_unused(self, name: str) -> str:
        """Why a setting has no effect beside the others; empty if it has one."""
        if name not in ("method", "random_state", *_READS[self.method]):
            return f"{METHODS[self.method]} does not use it."
        if name in ("rule", "n_trials") and not self.robust:
            return "Constant weights give the plain method."
        if name == "n_trials" and not self.guarded:
            return "The textbook rule always starts from least squares."
        if name == "kernel_width" and self.kernel == "linear":
            return "A linear kernel has no width."
        return ""


def settings_of(method: str) -> tuple[str, ...]:
    """The names of the settings that a method takes."""
    return (*_READS[method], "random_state")
