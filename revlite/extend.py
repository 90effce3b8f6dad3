"""All that is needed to declare a function or distribution as the built-ins are, for `Workspace.declare`."""

import functools

from revlite.graph.annotations import Bool, Integer, Natural, Probability, Real, RealPos, Reals, Simplex, String
from revlite.jit import Rng
from revlite.jit.scalar import divide, exp, expm1, lgamma, log, log1p, power, sqrt
from revlite.language.declare import function
from revlite.library.distributions import declare
from revlite.library.distributions.declare import parameter

family = functools.partial(declare.family, draws_vectors=False)

__all__ = [
    "Bool",
    "Integer",
    "Natural",
    "Probability",
    "Real",
    "RealPos",
    "Reals",
    "Rng",
    "Simplex",
    "String",
    "divide",
    "exp",
    "expm1",
    "family",
    "function",
    "lgamma",
    "log",
    "log1p",
    "parameter",
    "power",
    "sqrt",
]
