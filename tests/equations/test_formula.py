"""The text of an equation, and the interpreter that runs it."""

import numpy as np
import pytest
from scipy import special

from ransac_explorer import Equation
from ransac_explorer.core.formula import FUNCTIONS, EquationError
from ransac_explorer.models.equation.program import program_of

X = np.linspace(0.2, 1.4, 150)
PLAIN = {name: getattr(np, name, None) for name in FUNCTIONS}
PLAIN |= {"atan": np.arctan, "erf": special.erf, "min": np.minimum, "max": np.maximum}


def random_formula(random, depth):
    """Its text, and the same as a function of a and b."""
    if not depth:
        leaves = [
            ("x", lambda p: X),
            ("a", lambda p: p["a"]),
            ("b", lambda p: p["b"]),
            ("0.7", lambda p: 0.7),
        ]
        return leaves[random.integers(len(leaves))]
    (one, f), (two, g) = (random_formula(random, depth - 1) for _ in range(2))
    operators = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
    kind = random.choice([*operators, *operators, *FUNCTIONS])
    if kind in operators:
        return f"({one} {kind} {two})", lambda p: operators[kind](f(p), g(p))
    if FUNCTIONS[kind] == 2:
        return f"{kind}({one}, {two})", lambda p: PLAIN[kind](f(p), g(p))
    return f"{kind}({one})", lambda p: PLAIN[kind](f(p))


@np.errstate(all="ignore")
def test_values_and_slopes_agree_with_numpy():
    compared, given, step = 0, {"a": 0.83, "b": 1.21}, 1e-6
    for seed in range(300):
        text, plain = random_formula(np.random.default_rng(seed), 2)
        program = program_of(Equation(f"y = {text}"), ("x",), False)
        values, jacobian = program.linearised(np.array([given[name] for name in program.parameters]), X[None])
        tame = abs(plain(given) + 0 * X) < 30
        np.testing.assert_allclose(values[tame], (plain(given) + 0 * X)[tame], 1e-9, 1e-12, err_msg=text)
        for name, slopes in zip(program.parameters, jacobian, strict=True):
            up, down = (plain(given | {name: given[name] + change}) + 0 * X for change in (step, -step))
            rows = tame & np.isfinite(up - down)
            np.testing.assert_allclose(slopes[rows], (up - down)[rows] / (2 * step), 1e-3, 1e-6, err_msg=text)
            compared += rows.any()
    assert compared > 200


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-x^2", -9),
        ("2^x^2", 512),
        ("x**-1 * 6", 2),
        ("12 / x / 2", 2),
        ("1 - x - 1", -3),
        ("[1 + x] * .5e1", 20),
    ],
)
def test_operators_bind_as_in_mathematics(text, value):
    program = program_of(Equation(f"y = {text}"), ("x",), False)
    assert program.values(np.empty((1, 0)), np.array([[3.0]])) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "words", "position"),
    [
        ("y = a * expo(x)", "no function 'expo'", 8),
        ("y = a * (x + b", "never closed", 8),
        ("y = a * x)", "closes nothing", 9),
        ("y = 2x", "operator", 5),
        ("y = a +", "missing at the end", 7),
        ("y = max(x)", "takes 2 values", 7),
        ("y = a * y", "both sides", 8),
        ("log(y) = a * x", "one name", 3),
        ("y = x.real", "no meaning", 5),
        ("y = __import__('os')", "no function", 4),
        pytest.param("y = " + "(" * 400 + "x" + ")" * 400, "nested", 44, id="deep"),
        pytest.param("y = " + "x+" * 5000, "limit is 1,000", 1000, id="long"),
    ],
)
def test_a_mistake_is_named_and_placed(text, words, position):
    with pytest.raises(EquationError, match=words) as raised:
        Equation(text)
    assert raised.value.position == position


@pytest.mark.parametrize(
    "given",
    [
        {"start": {"c": 1}},
        {"fixed": {"a": np.nan}},
        {"bounds": {"a": (2, 1)}},
        {"bounds": {"a": 3}},
        {"bounds": {"a": (0, 1)}, "start": {"a": 2}},
    ],
)
def test_what_is_known_of_a_parameter_is_checked(given):
    with pytest.raises(ValueError, match=next(iter(given))):
        Equation("y = a * x^b", **given)
