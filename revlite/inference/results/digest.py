"""An evenly thinned sample of a run, of bounded size, for the table at its end and for plots."""

from collections.abc import Callable, Sequence

import numpy as np

from revlite.engine.samples import Samples, flattened
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.inference.monitors import variables_of
from revlite.inference.results.summary import Estimate, figure, warnings
from revlite.inference.storage.checkpoints import Saved, whole
from revlite.jit import Matrix
from revlite.sink import Tabular

MOST_ROWS, MOST_COLUMNS, MOST_SHOWN = 8192, 400, 20
LEFT_OUT = 0.1
FEWEST_ROWS = 10


class Digest:
    def __init__(self, names: Sequence[str] = (), most_rows: int = MOST_ROWS, period: int = 1) -> None:
        self.names, self.most_rows, self.period = list(names), most_rows, period
        self._parts: list[Matrix] = []

    def add(self, samples: Samples, columns_of: Callable[[Samples], list[Matrix]]) -> None:
        if len(samples := samples.every(self.period)):
            self._parts.append(np.column_stack([samples.generations, *columns_of(samples)]))
        while sum(map(len, self._parts)) > self.most_rows:
            self.period *= 2
            rows = np.concatenate(self._parts)
            self._parts = [rows[rows[:, 0] % self.period == 0]]
        if len(self._parts) > 64:
            self._parts = [np.concatenate(self._parts)]

    @property
    def rows(self) -> Matrix:
        """The generation, then a column for each name."""
        return np.concatenate(self._parts) if self._parts else np.zeros((0, 1 + len(self.names)))

    def saved(self) -> Saved:
        return {"names": self.names, "most_rows": self.most_rows, "period": self.period, "rows": self.rows}

    @classmethod
    def restored(cls, saved: Saved) -> "Digest":
        digest = cls(saved["names"], whole(saved["most_rows"]), whole(saved["period"], least=1))
        if len(rows := np.asarray(saved["rows"], float)):
            if rows.ndim != 2 or len(rows) > digest.most_rows or len(digest.names) not in (0, rows.shape[1] - 1):
                raise ValueError(rows.shape)
            digest._parts = [rows]
        return digest


def digested(model: Model) -> list[AnyNode]:
    """The variables that a digest follows: as many as fit, with the elements of vectors last."""
    variables = sorted((node for node in variables_of(model) if node.random), key=lambda node: "[" in node.name)
    widths = np.cumsum([flattened(node.value).size for node in variables[:MOST_COLUMNS]])
    return variables[: np.searchsorted(widths, MOST_COLUMNS, side="right")]


def settled(digests: Sequence[Digest], left_out: float = LEFT_OUT) -> np.ndarray:
    """By run, sample and name: as many samples of each run, without its start. Empty if there are too few."""
    period = max(digest.period for digest in digests)
    runs = [rows[rows[:, 0] % period == 0, 1:] for rows in (digest.rows for digest in digests)]
    count = min(map(len, runs))
    return np.array([rows[int(count * left_out) : count] for rows in runs] if count >= FEWEST_ROWS else [])


def closing_table(digests: list[Digest]) -> list[str]:
    """Each parameter's mean, 95% interval and effective sample size; for several runs, R-hat too. Then remarks."""
    names, runs = digests[0].names, settled(digests)[..., :MOST_SHOWN]
    if not runs.size:
        return []
    estimates = [Estimate.of(name, values) for name, values in zip(names, runs.transpose(2, 0, 1), strict=False)]
    rows = [["Parameter", "Mean", "95% interval", "ESS", "R-hat"]]
    for each in estimates:
        interval = " to ".join(figure(end, ".4g") for end in each.interval)
        rows.append([each.name, figure(each.mean), interval, figure(each.ess, ".0f"), figure(each.r_hat, ".3f")])
    lines: list[str] = [Tabular(rows if len(runs) > 1 else [row[:-1] for row in rows])]
    if len(names) > MOST_SHOWN:
        lines.append("... and more, which summary() lists.")
    lines.append(f"From {runs.shape[0] * runs.shape[1]:,} evenly spaced samples, without the first {LEFT_OUT:.0%}.")
    return lines + warnings(estimates)[:1]
