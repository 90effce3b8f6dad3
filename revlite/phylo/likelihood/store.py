"""What likelihoods in one workspace share, so that asking for one again is cheap."""

import weakref
from collections.abc import Hashable
from typing import TypeAlias

from revlite.jit import Vector
from revlite.jit.pool import Pool
from revlite.phylo.alignment import Alignment
from revlite.phylo.likelihood.bases import is_simple
from revlite.phylo.likelihood.coding import Coding
from revlite.phylo.likelihood.patterns import Patterns, compress
from revlite.phylo.likelihood.posterior import Posterior
from revlite.phylo.likelihood.workspace import Pruning, count_extra_nodes
from revlite.phylo.substitution.mixture import MixtureArrays
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import TreeArrays

Inputs: TypeAlias = tuple[TreeArrays, Vector, MixtureArrays, Vector]  # with branch rates and edge rates

KEPT_BYTES = 100_000_000
LEAST_BYTES = 1_000_000  # what each likelihood counts as
KEPT_ORDERS = 4  # of the tips, for each alignment


class Store:
    def __init__(self) -> None:
        self._patterns = weakref.WeakKeyDictionary[Alignment, dict[Hashable, Patterns]]()
        self._idle: dict[Hashable, Pruning] = {}  # the oldest first
        self._pool: Pool | None = None

    def patterns(
        self, data: Alignment, taxa: tuple[Taxon, ...], n_states: int, coding: Coding, ambiguous_as_gap: bool
    ) -> Patterns:
        known = self._patterns.setdefault(data, {})
        key = tuple([taxon.name for taxon in taxa]), n_states, coding, ambiguous_as_gap
        if (found := known.get(key)) is None:
            if len(known) >= KEPT_ORDERS:
                known.clear()
            found = known[key] = compress(data, taxa, n_states, coding, ambiguous_as_gap)
        return found

    def pool(self, threads: int) -> Pool:
        if not self._pool or self._pool.threads != threads:
            self._pool = Pool(threads)
        return self._pool

    def ln_likelihood(self, patterns: Patterns, inputs: Inputs, is_fixed: bool) -> float:
        key, work = self._take(patterns, inputs, keep_root=False, is_fixed=is_fixed and is_simple(inputs[2]))
        result = work.evaluate(*inputs)
        self._put_back(key, work)
        return result

    def posterior(self, patterns: Patterns, inputs: Inputs) -> Posterior:
        """Once the result is dropped, the next one recomputes only what has changed."""
        key, work = self._take(patterns, inputs, keep_root=True, is_fixed=False)
        posterior = Posterior(work, *inputs)
        weakref.finalize(posterior, self._put_back, key, work)
        return posterior

    def _take(self, patterns: Patterns, inputs: Inputs, keep_root: bool, is_fixed: bool) -> tuple[Hashable, Pruning]:
        tree, _, mixture, edge_rates = inputs
        sizes = len(tree.parent), count_extra_nodes(tree), len(mixture.q), len(mixture.rate), len(edge_rates)
        key = patterns, sizes, keep_root, is_fixed
        return key, self._idle.pop(key, None) or Pruning(
            patterns, tree, mixture, len(edge_rates), None, keep_root, is_fixed
        )

    def _put_back(self, key: Hashable, work: Pruning) -> None:
        self._idle[key] = work
        room = KEPT_BYTES
        for key, work in reversed(list(self._idle.items())):
            room -= max(work.size_in_bytes, LEAST_BYTES)
            if room < 0:
                self._idle.pop(key, None)
