"""Transition matrices exp(Qt) for a list of branches, laid out for pruning."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Bound, Cube, IntMatrix, Ints, Vector, kernel, simd
from revlite.jit.arrays import aligned
from revlite.jit.kinds import Kernel
from revlite.jit.simd_maths import expm1
from revlite.phylo.likelihood.bases import Bases, new_bases, prepare
from revlite.phylo.likelihood.layout import Layout
from revlite.phylo.likelihood.products import product
from revlite.phylo.likelihood.series import TERMS, exponential
from revlite.phylo.substitution.mixture import MixtureArrays

SLOT, BASIS = range(2)


class Requests(NamedTuple):
    """The first `used[0]` rows of `places` say where each matrix goes, and which basis it is made from."""

    used: Ints
    places: IntMatrix
    lengths: Vector


def new_requests(capacity: int) -> Requests:
    return Requests(aligned(1, np.int64), aligned((capacity, 2), np.int64), aligned(capacity))


def new_matrices(layout: Layout, slots: int) -> Vector:
    return aligned(slots * layout.groups * layout.states * layout.width)


def exponentiators(
    layout: Layout,
    requests: Requests,
    rates: Vector,
    edge_rates: Vector,
    bases: Bases,
    matrices: Vector,
    bind_series: type[Bound] = Bound,
) -> tuple[Bound, Bound]:
    """The kernels that serve the requests for spectral bases, and for the others.

    `rates` has one for each lane. Each matrix is the mean over `edge_rates`.
    """
    identity = layout.cells(np.eye(layout.states)).ravel()
    shared = requests, rates, edge_rates, matrices
    spectral = _from_spectra(layout.width, layout.lanes)
    return (
        Bound(spectral, *shared, bases.spectral, bases.spectra, identity, aligned(len(identity))),
        bind_series(_from_series, *shared, bases, layout.classes, layout.lanes),
    )


@functools.cache
def _from_spectra(width: int, lanes: int) -> Kernel:
    load, load_lanes, repeat = simd.loader(width), simd.loader(lanes), simd.repeater(width)
    begin, put, finish = product(width, lanes)

    @kernel
    def from_spectra(
        requests: Requests,
        rates: Vector,
        edge_rates: Vector,
        matrices: Vector,
        spectral: Ints,
        spectra: Cube,
        identity: Vector,
        scratch: Vector,
    ) -> None:
        """I + U expm1(Lt) V: exact at t = 0, and accurate near it."""
        states, groups = len(identity) // width, len(rates) // lanes
        for request in range(requests.used[0]):
            basis = requests.places[request, BASIS]
            for group in range(groups if spectral[basis] else 0):
                values = (basis * groups + group) * (2 * states + 1) * width
                right, left = values + width, values + (1 + states) * width
                out = (requests.places[request, SLOT] * groups + group) * states * width
                exponents = load(spectra, values) * (load_lanes(rates, group * lanes) * requests.lengths[request])
                decay = repeat(0.0)
                for at in range(len(edge_rates)):
                    decay = simd.fma(expm1(exponents * edge_rates[at]), 1 / len(edge_rates), decay)
                held = begin(spectra, right)
                for column in range(0, states * width, width):
                    put(held, load(spectra, left + column) * decay, column, matrices, out, scratch)
                finish(spectra, right, states, states, matrices, out, scratch)
                for column in range(0, states * width, width):
                    entries = load(matrices, out + column) + load(identity, column)
                    simd.store(matrices, out + column, simd.maximum(entries, 0.0))

    return from_spectra


@kernel
def _from_series(
    requests: Requests, rates: Vector, edge_rates: Vector, matrices: Vector, bases: Bases, classes: int, lanes: int
) -> None:
    states, width, groups = bases.q.shape[1], bases.spectra.shape[2], len(rates) // lanes
    share = 1 / len(edge_rates)
    for request in range(requests.used[0]):
        basis = requests.places[request, BASIS]
        for at in range(0 if bases.spectral[basis] else classes):
            out = (requests.places[request, SLOT] * groups + at // lanes) * states * width + at % lanes
            jumps = bases.jump_rate[basis * classes + at] * rates[at] * requests.lengths[request]
            for edge in range(len(edge_rates)):
                done = exponential(
                    bases.powers, (basis * classes + at) * TERMS, jumps * edge_rates[edge], bases.scratch
                )
                for i in range(states):
                    for j in range(states):
                        place = out + j * width + i * lanes
                        matrices[place] = bases.scratch[done, i, j] * share + (matrices[place] if edge else 0)


def unpack(layout: Layout, matrices: Vector, slots: Ints) -> NDArray[np.float64]:
    """The matrices in `slots` as `[slot, class, from, to]`."""
    shape = -1, layout.groups, layout.states, layout.width
    packed = matrices.reshape(shape)[slots]
    return np.moveaxis(layout.by_class(packed.swapaxes(1, 2)), 1, -1)


def transition_matrices(model: MixtureArrays, lengths: Vector, edge_rates: Vector | None = None) -> NDArray[np.float64]:
    """exp(Qt) as `[branch, class, from, to]`. The model has matrices for each branch, or one set for all."""
    layout, matrices, fill = matrices_for(model, lengths, np.ones(1) if edge_rates is None else edge_rates)
    fill()
    return unpack(layout, matrices, np.arange(len(lengths)))


def matrices_for(
    model: MixtureArrays, lengths: Vector, edge_rates: Vector
) -> tuple[Layout, Vector, Callable[[], None]]:
    """Room for a matrix for each branch, and what fills it for the `edge_rates` as they then are."""
    layout = Layout.of(len(model.invariable), len(model.rate))
    count, n_bases = len(lengths), len(model.q) // layout.classes
    bases, requests, matrices = new_bases(layout, n_bases), new_requests(count), new_matrices(layout, count)
    bases.q[:], bases.stationary[:] = model.q, model.stationary
    basis = np.zeros(1)
    prepare_basis = Bound(prepare, basis, layout.classes, layout.lanes, bases)
    for basis[0] in range(n_bases):
        prepare_basis()
    requests.used[0], requests.lengths[:] = count, lengths
    requests.places[:, SLOT], requests.places[:, BASIS] = np.arange(count), np.arange(count) % n_bases
    rates = np.append(model.rate, np.zeros(layout.groups * layout.lanes - layout.classes))
    from_spectra, from_series = exponentiators(layout, requests, rates, edge_rates, bases, matrices)

    def fill() -> None:
        from_spectra()
        if not bases.spectral.all():
            from_series()

    return layout, matrices, fill
