"""Cluster counts against enumeration and exact arithmetic."""

import itertools
import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import stirling2

from revlite.maths import partitions


def cycle_count(permutation):
    def orbit(start):
        return frozenset(itertools.accumulate(permutation, lambda place, _: permutation[place], initial=start))

    return len({orbit(start) for start in permutation})


def test_the_first_kind_counts_permutations_by_their_cycles():
    counted = Counter(map(cycle_count, itertools.permutations(range(6))))
    assert [partitions.stirling_number(6, k, cycles=True) for k in range(8)] == [counted[k] for k in range(8)]
    assert np.exp(partitions.ln_cycle_counts(6)) == pytest.approx([counted[k] for k in range(1, 7)])


@pytest.mark.parametrize(("n", "k"), [(0, 0), (5, 0), (20, 8), (150, 60), (3, 4)])
def test_the_second_kind_is_exact(n, k):
    assert partitions.stirling_number(n, k, cycles=False) == stirling2(n, k, exact=True)


@pytest.mark.parametrize("concentration", [Fraction(1, 100), Fraction(5), Fraction(10_000)])
def test_a_thousand_elements(concentration):
    probabilities = partitions.cluster_count_probabilities(np.array([float(concentration)]), np.ones(1), 1000)
    opens = [concentration / (concentration + i) for i in range(1000)]
    mean = float(sum(opens))
    assert probabilities[0] == pytest.approx(float(math.prod(1 - p for p in opens[1:])), rel=1e-9, abs=1e-300)
    assert probabilities @ np.arange(1, 1001) == pytest.approx(mean, rel=1e-9)
    assert partitions.mean_cluster_count(float(concentration), 1000) == pytest.approx(mean)
    assert partitions.concentration_for_mean(mean, 1000) == pytest.approx(float(concentration))
