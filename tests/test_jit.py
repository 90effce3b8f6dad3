import math
import subprocess
import sys
import types
import typing
from typing import NamedTuple

import numpy as np
import pytest
import scipy.special

from revlite.jit import Bound, Ints, Matrix, Rng, Task, Vector, compiled, invoke, kernel, kinds, scalar, sweep
from revlite.jit.kernels import reach
from revlite.jit.native import special

gammainc = special("gammainc", 2)
erfc = special("erfc", 1)


class Pair(NamedTuple):
    picks: Ints
    table: Matrix


@kernel
def picked_sum(pair: Pair, column: int, negate: bool, out: Vector) -> float:
    total = 0.0
    for at in range(len(pair.picks)):
        out[at] = pair.table[pair.picks[at], column]
        total += out[at]
    return -total if negate else total


@kernel
def noisy(rng: Rng, shape: float) -> float:
    return rng.random() + rng.standard_normal() + rng.standard_gamma(shape)


@kernel
def safe_maths(which: int, x: float) -> float:
    values = (scalar.log(x), scalar.log1p(x), scalar.sqrt(x), scalar.exp(x), scalar.expm1(x), scalar.lgamma(x))
    return (*values, scalar.divide(1.0, x), scalar.divide(x, 0.0), scalar.power(x, -0.5))[which]


@kernel
def tails(x: float) -> float:
    return gammainc(2, x) + erfc(x)


@kernel
def twice(task: Task) -> float:
    return invoke(task) + invoke(task)


@kernel
def allocating(size: int) -> float:
    values = np.empty(size)
    for at in range(size):
        values[at] = at
    return values[size - 1]


def test_records_arrays_and_scalars_reach_the_kernel():
    out = np.zeros(2)
    assert compiled(picked_sum)(Pair(np.array([2, 0]), np.arange(6.0).reshape(3, 2)), 1, True, out) == -6
    assert out.tolist() == [5, 1]


def test_compiled_draws_follow_the_numpy_stream():
    ours, theirs = np.random.default_rng(5), np.random.default_rng(5)
    assert [compiled(noisy)(ours, 2.5) for _ in range(5)] == pytest.approx([noisy(theirs, 2.5) for _ in range(5)])


@pytest.mark.parametrize("x", [0.0, -1.0, -2.5, 0.3, 1e3, 1e308, math.inf, math.nan])
def test_safe_maths_is_the_same_in_python_and_compiled(x):
    for which in range(9):
        assert compiled(safe_maths)(which, x) == pytest.approx(safe_maths(which, x), nan_ok=True)


def test_sweep_maps_special_functions_over_a_vector():
    x = np.linspace(0, 9, 5000)
    assert sweep(tails, [x], len(x)) == pytest.approx(scipy.special.gammainc(2, x) + scipy.special.erfc(x))
    assert tails(1.0) == pytest.approx(1 - 2 / math.e + math.erfc(1))


def test_a_kernel_invokes_another_by_address():
    assert compiled(twice)(Bound(allocating, 8)) == 14


def test_the_digest_follows_a_callee():
    def digest(factor):
        def inner(x):
            return x * factor

        return reach(lambda x: inner(x))[1]

    assert digest(2) == digest(2) != digest(3)


def test_a_damaged_cache_is_refilled_and_a_warm_one_needs_no_numba(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    script = "import sys\nfrom revlite.jit import compiled\ndef f(x: float) -> float: return x * x\n"
    script += "print(compiled(f)(3), 'numba' in sys.modules)"

    def run():
        return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()

    assert run() == ["9.0", "True"]
    assert run() == ["9.0", "False"]
    (entry,) = tmp_path.rglob("*.zip")
    entry.write_bytes(entry.read_bytes().replace(b"ELF", b"ELK")[:-1])
    assert run() == ["9.0", "True"]


def test_compiling_a_native_function_leaves_its_cache_key_alone():
    """Or the second run of a script would compile again."""
    code = (
        "from revlite.jit import compiler, kernels, simd\n"
        "before = kernels.reach(simd.fma)[1]\n"
        "compiler._teach(simd.fma)\n"
        "assert kernels.reach(simd.fma)[1] == before"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("arguments", [(np.int64,), (tuple, np.dtype[np.int64])])
def test_array_annotations_as_old_and_new_numpy_write_them(arguments):
    annotation = typing.Annotated[types.GenericAlias(np.ndarray, arguments), kinds.Dims(2)]
    assert kinds.kind_of(annotation) == kinds.Array(np.dtype(np.int64), 2)
