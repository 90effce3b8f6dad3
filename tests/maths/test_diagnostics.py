"""Diagnostics against arviz-stats and theory."""

import math

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from revlite.maths import diagnostics


def autoregressive(memory, runs, length, seed=1):
    return lfilter([1], [1, -memory], np.random.default_rng(seed).standard_normal((runs, length)))


SAMPLES = {
    "independent": autoregressive(0, 2, 500),
    "sticky": autoregressive(0.95, 4, 1001),
    "alternating": autoregressive(-0.6, 2, 300),
    "apart": autoregressive(0.5, 3, 200) + np.arange(3)[:, None],
    "tied": np.round(autoregressive(0.7, 2, 400)),
    "heavy": np.exp(3 * autoregressive(0.7, 2, 400)),
    "short": autoregressive(0.3, 2, 13),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_agrees_with_arviz(name):
    runs = SAMPLES[name]
    assert diagnostics.effective_size(runs) == pytest.approx(array_stats.ess(runs, method="mean"))
    assert diagnostics.effective_size(runs[0]) == pytest.approx(array_stats.ess(runs[:1], method="mean"))
    assert diagnostics.r_hat(runs) == pytest.approx(array_stats.rhat(runs, method="rank"))
    assert diagnostics.standard_error(runs) == pytest.approx(array_stats.mcse(runs, method="mean"))
    assert diagnostics.hpd_interval(runs, 0.9) == pytest.approx(array_stats.hdi(runs.ravel(), 0.9))


def test_effective_size_of_an_autoregression():
    assert diagnostics.effective_size(autoregressive(0.8, 1, 100_000)) == pytest.approx(100_000 * 0.2 / 1.8, rel=0.1)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_effective_size_ignores_the_unit(unit):
    runs = SAMPLES["sticky"]
    assert diagnostics.effective_size(runs * unit) == pytest.approx(diagnostics.effective_size(runs))


@pytest.mark.parametrize("values", [[], [1, 2, 3], [2.0] * 50, [1, 2, math.nan, 4], [1, 2, -math.inf, 4]])
def test_samples_that_cannot_be_judged(values):
    for measure in (diagnostics.effective_size, diagnostics.r_hat, diagnostics.geweke_score):
        assert math.isnan(measure(values))


def test_runs_stuck_at_different_values_disagree():
    assert diagnostics.r_hat([[1.0] * 8, [2.0] * 8]) > 10


def test_geweke_score_is_standard_normal_unless_the_run_drifts():
    runs = autoregressive(0.5, 200, 2000)
    assert np.std([diagnostics.geweke_score(run) for run in runs]) == pytest.approx(1, abs=0.2)
    assert diagnostics.geweke_score(runs[0] + np.linspace(3, 0, 2000)) > 4


def test_geweke_score_is_undefined_where_an_error_overflows():
    with np.errstate(all="ignore"):
        assert np.isnan(diagnostics.geweke_score([*range(96), 1e308, 3, 1, 2]))
