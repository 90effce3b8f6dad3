"""Arrays for compiled code to write in."""

import math
import mmap
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

CACHE_LINE = 128  # bytes; processors with shorter lines fetch them in pairs
LARGE_BYTES = 2**24


def address(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def aligned(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Zeros that start at a cache line and share none with other arrays. Untouched pages cost no memory.

    What is written at every proposal belongs in these: a line that two chains share slows both of their threads.
    """
    size = (math.prod(shape) if isinstance(shape, tuple) else shape) * np.dtype(dtype).itemsize
    if size > LARGE_BYTES:  # NumPy would ask for huge pages, which are touched whole
        return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype).reshape(shape)
    raw = np.zeros(size + 2 * CACHE_LINE, np.uint8)
    start = -address(raw) % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)
