"""From a setting to its family, and adding a family of one's own."""

from typing import Any

from ransac_explorer.core.catalog import FAMILIES
from ransac_explorer.core.equation import equation_of
from ransac_explorer.models.equation.family import EquationFamily
from ransac_explorer.models.protocol import Family
from ransac_explorer.models.wrapped import WrappedFamily


def register_family(family: Family) -> None:
    """Let `model=family.name` choose it, in the estimators, the commands and the window."""
    if not isinstance(family, Family):
        raise ValueError(f"register_family takes an instance of Family, not {family!r}.")
    if equation_of(family.name):
        raise ValueError(f"The name '{family.name}' is taken by an equation.")
    FAMILIES.add(family.name, family)


def family_of(model: Any) -> Family:
    """The family that a name or an equation stands for, or one around the user's regressor."""
    if equation := equation_of(model):
        return EquationFamily(equation)
    return FAMILIES[model] if isinstance(model, str) else WrappedFamily.around(model)
