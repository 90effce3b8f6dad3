"""The published empirical models of amino-acid replacement. Each file credits its authors."""

import functools
from importlib.resources import files

import numpy as np

from revlite.jit import Vector


@functools.cache
def empirical_model(name: str) -> tuple[Vector, Vector]:
    """The exchangeabilities, as the upper triangle by rows, and the frequencies."""
    lines = files(__name__).joinpath(f"{name}.dat").read_text(encoding="utf-8").splitlines()
    numbers = np.array([word for line in lines if not line.startswith("#") for word in line.split()], float)
    table, frequencies = np.zeros((20, 20)), numbers[-20:]
    table[np.tril_indices(20, -1)] = numbers[:-20]
    return table.T[np.triu_indices(20, 1)], frequencies / frequencies.sum()
