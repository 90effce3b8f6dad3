"""Refusing arguments that no distribution can take."""

from math import isfinite
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import value_of
from revlite.language.values import MOST_ELEMENTS
from revlite.library.distributions.laws import is_fixed


def check_numbers(name: str, label: str, operand: Any, may_be_infinite: bool = False) -> None:
    """A fixed operand must hold numbers."""
    if not is_fixed(operand):
        return
    value = value_of(operand)
    if isinstance(value, int | float) and isfinite(value):
        return
    if np.size(value) == 0:
        raise RevError(f"{name}: '{label}' is an empty vector.")
    if np.isnan(value).any():
        raise RevError(f"{name}: '{label}' holds NaN, which is not a number.")
    if not may_be_infinite and np.isinf(value).any():
        raise RevError(f"{name}: '{label}' must be finite.")


def check_limit(name: str, label: str, count: int, limit: int = MOST_ELEMENTS) -> None:
    if count > limit:
        raise RevError(f"{name}: {count:,} {label} are too many: the limit is {limit:,}.")
