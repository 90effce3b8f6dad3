"""New distributions from old: those of shifted, scaled and otherwise transformed values."""

from typing import Any

from revlite.errors import RevError
from revlite.graph.annotations import Integer, Probabilities, Probability, Real, RealPos, RealPositives, Reals
from revlite.graph.call import Call, value_of
from revlite.graph.law import Law
from revlite.graph.node import Node
from revlite.graph.types import INTEGER, NATURAL, PROBABILITY, REAL, REAL_POS, SIMPLEX, Type
from revlite.jit.scalar import divide
from revlite.language.declare import distribution
from revlite.library.distributions.checks import check_numbers
from revlite.library.distributions.derived import with_d_and_r
from revlite.library.distributions.laws import NumericLaw, Univariate, always_fits, is_fixed
from revlite.library.distributions.transformed import Transformed, TransformedNumber
from revlite.maths import maps


def _transformed(name: str, base: Law[Any], map: maps.Map, kind: Type, *line: Any) -> Law[Any]:
    if base.type is SIMPLEX:
        raise RevError(f"{name} cannot take a distribution of a simplex, whose elements are not free to vary.")
    if isinstance(base, NumericLaw) and base.is_mixture:
        raise RevError("A mixture cannot be transformed. Draw a variable from it, and transform that with :=.")
    return (TransformedNumber if isinstance(base, Univariate) else Transformed)(name, base, map, kind, line)


def _linear(base: Law[Any], slope: Any, intercept: Any, kinds: tuple[Type, ...] = (REAL_POS, REAL)) -> Law[Any]:
    """Its values have the first of the `kinds` that all the parts fit."""
    check_numbers("A transformed distribution", "factor", slope)
    check_numbers("A transformed distribution", "shift", intercept)
    if is_fixed(slope) and value_of(slope) == 0:
        raise RevError("A distribution cannot be multiplied by 0. Use dnPointMass(0).")
    fitting = (kind for kind in kinds if all(always_fits(part, kind) for part in (base.type, slope, intercept)))
    return _transformed("", base, maps.LINE, next(fitting, kinds[-1]), slope, intercept)


@distribution("dnLog", example="rate ~ dnLog(dnCauchy(0, 1))")
def by_logarithm(logDistribution: Law[Real] | Law[Reals]) -> Law[Any]:
    """A positive value whose logarithm has the given distribution. `dnLog(dnNormal(0, 1))` is a lognormal."""
    return exponentiated(logDistribution)


@with_d_and_r("exp", Real | Reals, x="2", arguments="dnNormal(0, 1)")
@distribution("tnExp", example="rate ~ tnExp(dnUniform(-5, 2))")
def exponentiated(baseDistribution: Law[Real] | Law[Reals]) -> Law[Any]:
    """The distribution of exp(x), where x has the base distribution."""
    return _transformed("tnExp", baseDistribution, maps.EXP, REAL_POS)


@with_d_and_r("log", Real | Reals, x="-1", arguments="dnGamma(3, 1)")
@distribution("tnLog", example="ln_rate ~ tnLog(dnGamma(3, 1))")
def logarithm(baseDistribution: Law[RealPos] | Law[RealPositives]) -> Law[Any]:
    """The distribution of ln(x), where x has the base distribution."""
    return _transformed("tnLog", baseDistribution, maps.LOG, REAL)


@with_d_and_r("logit", Real | Reals, x="-1", arguments="dnBeta(2, 5)")
@distribution("tnLogit", example="ln_odds ~ tnLogit(dnBeta(1, 1))")
def log_odds(baseDistribution: Law[Probability] | Law[Probabilities]) -> Law[Any]:
    """The distribution of ln(p / (1 - p)), where p has the base distribution."""
    return _transformed("tnLogit", baseDistribution, maps.LOGIT, REAL)


@with_d_and_r("invlogit", Real | Reals, x="0.3", arguments="dnNormal(0, 1)")
@distribution("tnInvlogit", example="p ~ tnInvlogit(dnNormal(0, 2))")
def logistic(baseDistribution: Law[Real] | Law[Reals]) -> Law[Any]:
    """The distribution of the probability 1 / (1 + exp(-x)), where x has the base distribution."""
    return _transformed("tnInvlogit", baseDistribution, maps.LOGISTIC, PROBABILITY)


@with_d_and_r("scale", Real, x="2", arguments="dnBeta(2, 2), 10")
@distribution("*", example="age ~ dnBeta(2, 2) * 10")
@distribution("tnScale", example="age ~ tnScale(dnBeta(2, 2), 10)")
def scaled(baseDistribution: Law[Real], lambda_: Node[Real]) -> Law[Any]:
    """The distribution of a value from the base distribution times a number."""
    return _linear(baseDistribution, lambda_, 0.0, (PROBABILITY, REAL_POS, REAL))


@with_d_and_r("shift", Real, x="12", arguments="dnExponential(1), 10")
@distribution("+", example="age ~ dnExponential(0.5) + 66")
@distribution("tnShift", example="age ~ tnShift(dnExponential(0.5), 66)")
def shifted(baseDistribution: Law[Real], delta: Node[Real]) -> Law[Any]:
    """The distribution of a value from the base distribution plus a number."""
    return _linear(baseDistribution, 1.0, delta)


@distribution("+", example="groups ~ dnPoisson(3) + 1")
def shifted_count(law: Law[Integer], delta: Node[Integer]) -> Law[Any]:
    """The distribution of a count plus a whole number."""
    return _linear(law, 1, delta, (NATURAL, INTEGER))


@distribution("*", example="age ~ 10 * dnBeta(2, 2)")
def times(factor: Node[Real], law: Law[Real]) -> Law[Any]:
    """The distribution of a number times a value from a distribution."""
    return scaled(law, factor)


@distribution("/", example="rate ~ dnGamma(2, 1) / 100")
def divided(law: Law[Real], divisor: Node[Real]) -> Law[Any]:
    """The distribution of a value from a distribution divided by a number."""
    kind = REAL_POS if always_fits(law.type, REAL_POS) and always_fits(divisor, REAL_POS) else REAL
    return _linear(law, Call(divide, 1.0, divisor), 0.0, (kind,))


@distribution("+", example="age ~ 66 + dnExponential(0.5)")
def plus(delta: Node[Real], law: Law[Real]) -> Law[Any]:
    """The distribution of a number plus a value from a distribution."""
    return shifted(law, delta)


@distribution("-", example="x ~ dnExponential(2) - 1")
def less(law: Law[Real], delta: Node[Real]) -> Law[Any]:
    """The distribution of a value from a distribution less a number."""
    return _linear(law, 1.0, Call(divide, delta, -1.0), (REAL,))


@distribution("-", example="age ~ 66 - dnExponential(2)")
def mirrored(origin: Node[Real], law: Law[Real]) -> Law[Any]:
    """The distribution of a number less a value from a distribution."""
    return _linear(law, -1.0, origin)


@distribution("-", example="loss ~ -dnExponential(2)")
def negated(law: Law[Real]) -> Law[Any]:
    """The distribution of the opposite of a value from a distribution."""
    return _linear(law, -1.0, 0.0)
