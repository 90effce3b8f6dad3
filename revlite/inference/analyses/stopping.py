"""Rules that end a run: limits, and tests of convergence that read a log."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from revlite.errors import RevError, nearest
from revlite.graph.types import Type
from revlite.inference.running.job import Place
from revlite.inference.storage.output import Output
from revlite.jit import Matrix, Vector
from revlite.maths.diagnostics import effective_size, geweke_score, scale_reduction, standard_error
from revlite.tables import read_log

BURNINS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
FEWEST_ROWS = 20
CHECK_BITS = 5  # every check up to the 32nd is made, and then 16 for each doubling of the run
Test = Callable[[Matrix], bool]  # of one column, with a row for each run


@dataclass(frozen=True)
class Rule:
    name: str
    last: float = math.inf  # generation
    seconds: float = math.inf
    test: Test | None = None
    filename: str = ""
    frequency: int = 1
    burnin_method: str = "ESS"
    fewest_runs: int = 1

    def __str__(self) -> str:
        return self.name


RULE = Type("StoppingRule", holds=Rule)


class Stopping:
    """A run ends at its first limit, or when all tests hold. `tables` gives the separator of each log."""

    def __init__(
        self, rules: Sequence[Rule], output: Output, places: Sequence[Place], tables: Mapping[str, str]
    ) -> None:
        self.output, self.places = output, places
        self.last = int(min([2**62, *(rule.last for rule in rules)]))
        self.seconds = min([math.inf, *(rule.seconds for rule in rules)])
        self._tests = [rule for rule in rules if rule.test]
        self._period = math.lcm(*(rule.frequency for rule in self._tests))
        self._separators = {output.path(filename): separator for filename, separator in tables.items()}
        for rule in self._tests:
            if output.path(rule.filename) not in self._separators:
                hint = nearest(rule.filename, tables)
                raise RevError(f"{rule} reads '{rule.filename}', which no monitor of this analysis writes.{hint}")
            if len(places) < rule.fewest_runs:
                raise RevError(f"{rule} compares runs, so it needs nruns=2 or more.")

    def next_check(self, generation: int) -> int:
        """Checks thin out, or reading the log again and again would come to cost more than the run."""
        count = generation // self._period
        step = 1 << max(0, count.bit_length() - CHECK_BITS)
        return (count // step + 1) * step * self._period if self._tests else self.last

    def has_converged(self, generation: int) -> bool:
        if not self._tests or self.next_check(generation - 1) != generation:
            return False
        columns: dict[str, list[Matrix]] = {}
        for rule in self._tests:
            assert rule.test
            judged = columns[rule.filename] = columns.get(rule.filename) or self._columns(rule.filename)
            if not judged or not all(rule.test(_settled(runs, rule.burnin_method)) for runs in judged):
                return False
        return True

    def _columns(self, filename: str) -> list[Matrix]:
        """Those that have changed at all."""
        separator = self._separators[self.output.path(filename)]
        runs = [_latest(read_log(self.output.path(place.of(filename)), separator).values) for place in self.places]
        count = min(map(len, runs))
        if count < FEWEST_ROWS:
            return []
        columns = np.array([rows[-count:, 1:].T for rows in runs]).swapaxes(0, 1)
        return [column for column in columns if column.min() < column.max()]


def _latest(rows: Matrix) -> Matrix:
    """Without the earlier analyses in a log that was appended to."""
    restarts = np.flatnonzero(np.diff(rows[:, 0]) <= 0)
    return rows[restarts[-1] + 1 :] if restarts.size else rows


def _settled(runs: Matrix, method: str) -> Matrix:
    """Without the burn-in that the slowest run needs for its largest ESS, or its smallest standard error."""

    def loss(run: Vector) -> float:
        measure = -effective_size(run) if method == "ESS" else standard_error(run)
        return math.inf if math.isnan(measure) else measure

    starts = [int(share * runs.shape[1]) for share in BURNINS]
    return runs[:, max(starts[np.argmin([loss(run[start:]) for start in starts])] for run in runs) :]


def enough_samples(least: float, runs: Matrix) -> bool:
    return all(effective_size(run) >= least for run in runs)


def runs_agree(most: float, runs: Matrix) -> bool:
    return scale_reduction(runs) < most


def ends_agree(level: float, first: float, last: float, runs: Matrix) -> bool:
    return all(abs(geweke_score(run, first, last)) <= _critical(level) for run in runs)


def means_agree(level: float, runs: Matrix) -> bool:
    """Whether each run's mean is within its own margin of error of the mean of all. The runs share the `level`."""
    margin = _critical(1 - (1 - level) ** (1 / len(runs)))
    return all(abs(run.mean() - runs.mean()) <= margin * standard_error(run) for run in runs)


def _critical(level: float) -> float:
    from statistics import NormalDist

    return NormalDist().inv_cdf(1 - level / 2)
