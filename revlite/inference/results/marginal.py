"""Marginal likelihoods from the samples of power posteriors, and what their ratio says."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from revlite.errors import RevError, nearest
from revlite.graph.types import Type
from revlite.jit import Vector
from revlite.maths.diagnostics import standard_error
from revlite.tables.logs import Log, read_log

# Kass and Raftery (1995), J. Am. Stat. Assoc. 90:773, by the least ln of the Bayes factor.
SUPPORT = ((5, "very strong"), (3, "strong"), (1, "positive"), (0, "barely worth a mention"))


class Stone(NamedTuple):
    power: float
    likelihoods: Vector


@dataclass(frozen=True)
class Marginal:
    """A log marginal likelihood, with its Monte Carlo standard error."""

    method: str
    value: float
    error: float

    def __str__(self) -> str:
        return f"{self.method}: log marginal likelihood {self.value:.4f}, standard error {self.error:.2g}"


MARGINAL = Type("MarginalLikelihood", holds=Marginal)


def stepping_stones(stones: Sequence[Stone]) -> Marginal:
    """Xie et al. (2011), Syst. Biol. 60:150. The error is by the delta method."""
    value = variance = 0.0
    for lower, upper in itertools.pairwise(stones):
        exponents = (upper.power - lower.power) * lower.likelihoods
        weights = np.exp(exponents - exponents.max())
        value += exponents.max() + math.log(weights.mean())
        variance += (_error(weights) / weights.mean()) ** 2
    return Marginal("Stepping stones", float(value), math.sqrt(variance))


def path(stones: Sequence[Stone]) -> Marginal:
    """Lartillot and Philippe (2006), Syst. Biol. 55:195. The error leaves out the bias of the trapezoid rule."""
    weights = np.convolve(np.diff([stone.power for stone in stones]), [0.5, 0.5])
    means, errors = np.array([(stone.likelihoods.mean(), _error(stone.likelihoods)) for stone in stones]).T
    return Marginal("Path sampling", float(weights @ means), float(np.linalg.norm(weights * errors)))


def _error(values: Vector) -> float:
    """Samples that are too few to show their correlation count as independent."""
    if len(values) == 1:
        return math.nan
    error = standard_error(values)
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if math.isnan(error) else error


def support(first: Marginal, second: Marginal) -> str:
    ln_factor, error = first.value - second.value, math.hypot(first.error, second.error)
    strength = next(words for least, words in SUPPORT if abs(ln_factor) >= least)
    text = f"ln Bayes factor {ln_factor:.2f}{f', standard error {error:.2g}' if error else ''}. "
    if ln_factor == 0:
        return f"{text}Neither model is favoured."
    text += f"The support for the {'first' if ln_factor > 0 else 'second'} model is {strength}."
    return text + " That is within two standard errors of none: run for longer." * (abs(ln_factor) < 2 * error)


def read_stones(file: Path, power_name: str, likelihood_name: str, separator: str) -> list[Stone]:
    """By rising power. A file that was cut short is refused."""
    log = read_log(file, separator)
    if log.cut_lines:
        raise RevError(f"{file}:{log.cut_lines[0]}: this row is cut short, so the analysis did not finish.")
    powers, likelihoods = (_column(log, name, file) for name in (power_name, likelihood_name))
    if not len(powers):
        raise RevError(f"'{file}' is cut short: it holds no samples.")
    if powers.min() < 0 or powers.max() > 1:
        raise RevError(f"In '{file}', the column '{power_name}' must hold powers from 0 to 1.")
    if powers.min() > 1e-100 or powers.max() < 1:
        raise RevError(
            f"'{file}' is cut short: its powers go from {powers.max():g} to {powers.min():g}, "
            "and a marginal likelihood needs them from 1 to 0."
        )
    distinct, counts = np.unique(powers, return_counts=True)
    groups = np.split(likelihoods[np.argsort(powers, kind="stable")], np.cumsum(counts)[:-1])
    is_last = distinct == powers[-1]
    if len(usual := set(counts[~is_last])) == 1 and counts[is_last][0] < min(usual):
        raise RevError(f"'{file}' is cut short: its last stone has {counts[is_last][0]} samples, not {min(usual)}.")
    if likelihoods[-1] > likelihoods[:-1][powers[:-1] == powers[-1]].max(initial=-math.inf) and not _ends_line(file):
        raise RevError(
            f"'{file}' has no line end after its last number, which looks cut short. If it is whole, add one."
        )
    return [Stone(power, group) for power, group in zip(distinct.tolist(), groups, strict=True)]


def _column(log: Log, name: str, file: Path) -> Vector:
    matches = [at for at, each in enumerate(log.names) if each == name]
    matches += [at for at, each in enumerate(log.names) if each.lower() == name.lower()]
    if not matches:
        raise RevError(f"'{file}' has no column '{name}'.{nearest(name, log.names)} It has {', '.join(log.names[:9])}.")
    values = log.values[:, matches[0]]
    if not np.isfinite(values).all():
        raise RevError(f"In '{file}', sample {np.argmin(np.isfinite(values)) + 1} of '{name}' is not a finite number.")
    return values


def _ends_line(file: Path) -> bool:
    with file.open("rb") as stream:
        stream.seek(-1, 2)
        return stream.read().isspace()
