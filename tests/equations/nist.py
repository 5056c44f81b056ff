"""NIST's nonlinear regression problems, read from their own files."""

import re
from dataclasses import dataclass

import numpy as np

FILES = {
    **dict.fromkeys(("BoxBOD", "DanWood", "Gauss3", "Lanczos3", "MGH10", "MGH17", "Misra1a"), "nist"),
    **dict.fromkeys(("Nelson", "Rat43", "Roszman1"), "nist"),
    **dict.fromkeys(("Chwirut1", "ENSO", "Eckerle4"), "curves"),
}


@dataclass(frozen=True)
class Certified:
    text: str
    x: np.ndarray
    y: np.ndarray
    errors: list[float]
    sum_of_squares: float
    noise: float


def certified(folder, name):
    lines = (folder / FILES[name] / f"{name}.dat").read_text("latin-1").splitlines()
    head, table = "\n".join(lines[:60]), np.loadtxt(lines[60:])
    left, right = re.search(
        r"\s(y|log\[y\])\s+=(.*?)\+\s+e\s", head[head.index("Model:") :], re.DOTALL
    ).groups()
    return Certified(
        "y = " + " ".join(right.replace("arctan", "atan").split()),
        table[:, 1:],
        table[:, 0] if left == "y" else np.log(table[:, 0]),
        [float(row.split()[-1]) for row in re.findall(r"(?m)^\s+b\d+ =.*", head)],
        float(re.search(r"Residual Sum of Squares:\s+(\S+)", head)[1]),
        float(re.search(r"Residual Standard Deviation:\s+(\S+)", head)[1]),
    )


def reaches(model, problem):
    """Whether the fit has the certified sum of squares, and the standard errors to three digits."""
    total = np.sum((problem.y - model.predict(problem.x)) ** 2)
    # Terms of one form may change places.
    errors = sorted(item.standard_error for item in model.coefficients_)
    return total < problem.sum_of_squares * (1 + 1e-5) and np.allclose(
        errors, sorted(problem.errors), 1e-3, 0
    )


def with_junk(problem, seed, share=0.3):
    random, y = np.random.default_rng(seed), problem.y.copy()
    rows = random.choice(len(y), round(share * len(y)), replace=False)
    y[rows] = random.uniform(y.min(), y.max(), len(rows))
    return y
