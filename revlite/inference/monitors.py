"""Monitors turn a chain's samples into text."""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from revlite.engine.samples import Samples
from revlite.graph.model import Model
from revlite.graph.node import AnyNode
from revlite.graph.types import Type
from revlite.graph.vectors import has_fixed_size, is_gathered
from revlite.inference.deferred import Deferred
from revlite.jit import Rng

DENSITIES = ("Posterior", "Likelihood", "Prior")
SCREEN_WIDTH = 12


@dataclass(frozen=True)
class Setting:
    """What a monitor may need beyond its own arguments."""

    model: Model
    digits: int
    rng: Rng  # apart from the chain's, so that monitors never change the samples
    with_indices: bool = True  # whether Newick carries node numbers


class Writer:
    """What a monitor is for one chain. It writes to the screen if it has no `filename`."""

    printgen: int = 1
    filename: str = ""
    append: bool = False
    separator: str | None = None  # set if the text is a table whose first column is the generation
    nodes: Sequence[AnyNode] = ()  # those whose values `rows` reads

    def prepare(self, setting: Setting) -> None:
        self.setting = setting

    def header(self) -> str:
        raise NotImplementedError

    def rows(self, samples: Samples) -> str:
        """Whole lines."""
        raise NotImplementedError

    def footer(self) -> str:
        """Closes the file after each run. The next run writes over it."""
        return ""


class Monitor(Deferred[Writer]):
    pass


MONITOR = Type("Monitor", holds=Monitor)


@dataclass
class Table(Writer):
    """A column for each number, and one for each other value."""

    nodes: Sequence[AnyNode]
    densities: Sequence[str] = DENSITIES
    printgen: int = 1
    filename: str = ""
    append: bool = False
    separator: str | None = "\t"
    comment: str = ""

    def header(self) -> str:
        return self.comment + self._line(["Iteration", *self.densities, *self.titles()])

    def titles(self) -> list[str]:
        return column_names(self.nodes)

    def rows(self, samples: Samples) -> str:
        totals = {
            "Posterior": samples.prior + samples.likelihood,
            "Likelihood": samples.likelihood,
            "Prior": samples.prior,
        }
        columns: list[Any] = [samples.generations.tolist(), *(totals[name].tolist() for name in self.densities)]
        formats = ["%d", *[f"%.{self.setting.digits + 3}g"] * len(self.densities)]
        own_columns, own_formats = self.cells(samples)
        template = self._template(formats + own_formats)
        return "".join([template % row for row in zip(*columns, *own_columns, strict=True)])

    def cells(self, samples: Samples) -> tuple[list[Any], list[str]]:
        """The columns under `titles`, and the format of each."""
        columns: list[Any] = []
        formats: list[str] = []
        for node, number_format in zip(self.nodes, self._number_formats, strict=True):
            if number_format:
                numbers = samples.numbers(node).T.tolist()
                columns += numbers
                formats += [number_format] * len(numbers)
            else:
                columns.append([self._cell(self.text(value)) for value in samples.values(node)])
                formats.append("%s")
        return columns, formats

    @functools.cached_property
    def _number_formats(self) -> list[str]:
        """For each node; empty for one that is written as text."""
        real = f"%.{self.setting.digits}g"
        return [(real if _is_real(node.type) else "%.0f") if is_tabular(node) else "" for node in self.nodes]

    def text(self, value: Any) -> str:
        if isinstance(value, list | np.ndarray):
            return ",".join(map(self.text, value))
        return str(value.logged(self.setting.with_indices) if hasattr(value, "logged") else value)

    def _template(self, formats: list[str]) -> str:
        return (self.separator or "").replace("%", "%%").join(formats) + "\n"

    def _line(self, cells: list[str]) -> str:
        whole = "".join(cells)
        is_plain = self._cell(whole) is whole and '"' not in whole
        return self._template(["%s"] * len(cells)) % tuple(cells if is_plain else map(self._cell, cells))

    def _cell(self, text: str) -> str:
        is_plain = (self.separator or "\n") not in text and "\n" not in text and not text.startswith('"')
        return text if is_plain else '"' + text.replace('"', '""') + '"'


class Screen(Table):
    def header(self) -> str:
        header = super().header()
        return f"{header}{'-' * (len(header) - 1)}\n"

    def _template(self, formats: list[str]) -> str:
        names = ["Iteration", *self.densities, *column_names(self.nodes)]
        widths = [max(SCREEN_WIDTH, len(name)) for name in names]
        formats = [f"%.{self.setting.digits}g" if each.endswith("g") else each for each in formats]
        return " | ".join(f"%{width}{each[1:]}" for width, each in zip(widths, formats, strict=True)) + "\n"


def is_tabular(node: AnyNode) -> bool:
    """Whether it fills the same numeric columns in every row."""
    return node.type.is_numeric and has_fixed_size(node)


def column_names(nodes: Iterable[AnyNode]) -> list[str]:
    return [name for node in nodes for name in (_names(str(node), node.value) if is_tabular(node) else [str(node)])]


def _names(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, list | np.ndarray):
        for index, element in enumerate(value, start=1):
            yield from _names(f"{name}[{index}]", element)
    else:
        yield name


def _is_real(kind: Type) -> bool:
    return _is_real(kind.element) if kind.element else kind.dtype is np.float64


def variables_of(model: Model) -> list[AnyNode]:
    """Every named numeric node that is neither constant nor clamped, with a2 before a10."""
    nodes = (node for node in model.named.values() if is_tabular(node) and node.rule and not node.clamped)
    return sorted((node for node in nodes if not has_named_elements(node)), key=_natural_order)


def has_named_elements(node: AnyNode) -> bool:
    """Whether it was built as x[1], x[2] and so on, which then stand for it."""
    return is_gathered(node) and any(element.name.startswith(f"{node.name}[") for element in node.parents)


def _natural_order(node: AnyNode) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), node.name.lower()).replace("[", " "), node.name
