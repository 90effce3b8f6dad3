"""Rules that end a run: limits, and tests of convergence that read a log."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from revlite.errors import RevError, nearest
from revlite.graph.types import Type
from revlite.inference.running.job import Place
from revlite.inference.running.stages import FOR_EVER
from revlite.inference.storage.output import Output
from revlite.jit import Matrix, Vector
from revlite.maths.diagnostics import effective_size, geweke_score, scale_reduction, standard_error
from revlite.tables.logs import blocks_from

BURNINS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
FEWEST_ROWS = 20
MOST_ROWS = 1 << 14  # of a log that a rule judges, unless it needs more
CHECK_BITS = 5  # every check up to the 32nd is made, and then 16 for each doubling of the run
Test = Callable[[Matrix], bool]  # of one column, with a row for each run


@dataclass(frozen=True)
class Rule:
    name: str
    last: int = FOR_EVER  # generation
    seconds: float = math.inf
    test: Test | None = None
    filename: str = ""
    frequency: int = 1
    burnin_method: str = "ESS"
    fewest_runs: int = 1
    most_rows: float = MOST_ROWS

    def __str__(self) -> str:
        return self.name


RULE = Type("StoppingRule", holds=Rule)


class Stopping:
    """A run ends at its first limit, or when all tests hold. `tables` gives the separator of each log."""

    def __init__(
        self, rules: Sequence[Rule], output: Output, places: Sequence[Place], tables: Mapping[str, str]
    ) -> None:
        self.last = min([FOR_EVER, *(rule.last for rule in rules)])
        self.seconds = min([math.inf, *(rule.seconds for rule in rules)])
        self._tests = [(rule, rule.test) for rule in rules if rule.test]
        self._period = math.lcm(*(rule.frequency for rule, _ in self._tests))
        self._logs: dict[str, list[_ThinnedLog]] = {}  # by filename, one for each run
        separators = {output.path(filename): separator for filename, separator in tables.items()}
        for rule, _ in self._tests:
            if not (separator := separators.get(output.path(rule.filename))):
                hint = nearest(rule.filename, tables)
                raise RevError(f"{rule} reads '{rule.filename}', which no monitor of this analysis writes.{hint}")
            if len(places) < rule.fewest_runs:
                raise RevError(f"{rule} compares runs, so it needs nruns=2 or more.")
            most, paths = max(each.most_rows for each in rules), (output.path(at.of(rule.filename)) for at in places)
            self._logs[rule.filename] = [_ThinnedLog(path, separator, most) for path in paths]

    def next_check(self, generation: int) -> int:
        """Checks thin out, so that they never come to cost more than the run."""
        count = generation // self._period
        step = 1 << max(0, count.bit_length() - CHECK_BITS)
        return (count // step + 1) * step * self._period if self._tests else self.last

    def has_converged(self, generation: int) -> bool:
        if not self._tests or self.next_check(generation - 1) != generation:
            return False
        columns = {filename: _changing_columns(logs) for filename, logs in self._logs.items()}
        return all(columns.values()) and all(
            test(_settled(runs, rule.burnin_method)) for rule, test in self._tests for runs in columns[rule.filename]
        )


class _ThinnedLog:
    """Evenly spaced rows of the last analysis in a growing log. Which they are does not depend on when it is read."""

    def __init__(self, path: Path, separator: str, most_rows: float) -> None:
        self._path, self._separator, self._most_rows = path, separator, most_rows
        self._bytes_read, self._generation = 0, math.inf
        self._kept: list[Matrix] = []
        self._count, self._period = 0, 1  # of the rows that were read, and between those that are kept

    def rows(self) -> Matrix:
        for block in filter(len, blocks_from(self._path, self._bytes_read, self._separator)):
            if (restarts := np.flatnonzero(np.diff(block[:, 0], prepend=self._generation) <= 0)).size:
                block = block[restarts[-1] :]
                self._kept, self._count, self._period = [], 0, 1
            self._kept.append(block[-self._count % self._period :: self._period].copy())
            self._count, self._generation = self._count + len(block), block[-1, 0]
            while self._count > self._most_rows * self._period:
                self._kept, self._period = [np.concatenate(self._kept)[::2].copy()], 2 * self._period
        if not self._kept:
            return np.zeros((0, 0))
        self._bytes_read, self._kept = self._path.stat().st_size, [np.concatenate(self._kept)]
        return self._kept[0]


def _changing_columns(logs: Sequence[_ThinnedLog]) -> list[Matrix]:
    """Each with a row for each run."""
    runs = [log.rows() for log in logs]
    if (count := min(map(len, runs))) < FEWEST_ROWS:
        return []
    columns = np.array([rows[-count:, 1:].T for rows in runs]).swapaxes(0, 1)
    return [column for column in columns if column.min() < column.max()]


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
