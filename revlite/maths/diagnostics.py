"""What MCMC samples say of themselves: intervals, effective sizes and tests of convergence.

Samples are a vector, or a matrix with one run a row. The effective size and R-hat follow Vehtari et al. (2021),
Bayesian Analysis 16:667. They are NaN where they mean nothing: for too few, constant or non-finite samples.
"""

import functools
import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Samples = NDArray[np.float64]

FEWEST_SAMPLES = 4


def hpd_interval(values: ArrayLike, mass: float = 0.95) -> tuple[float, float]:
    """The shortest interval between two samples that holds the given share of them."""
    ordered = np.sort(np.asarray(values, dtype=float), axis=None)
    if ordered.size == 0:
        return math.nan, math.nan
    span = min(int(mass * ordered.size), ordered.size - 1)
    with np.errstate(invalid="ignore"):
        start = int(np.argmin(ordered[span:] - ordered[: ordered.size - span]))
    return float(ordered[start]), float(ordered[start + span])


def effective_size(values: ArrayLike) -> float:
    """How many independent samples would estimate the mean as well as these do."""
    halves = _halves(values)
    return math.nan if halves is None else _effective_size(halves)


def r_hat(values: ArrayLike) -> float:
    """Rank-normalised split R-hat: near 1 when all halves of all runs agree in both location and spread."""
    halves = _halves(values)
    if halves is None:
        return math.nan
    order = np.argsort(halves, axis=None)
    ordered = halves.ravel()[order]
    spread = np.abs(ordered - (ordered[ordered.size // 2 - 1] + ordered[ordered.size // 2]) / 2)
    outwards = np.argsort(spread, kind="stable")  # merges the two ordered sides
    scores = _normal_scores(ordered, order), _normal_scores(spread[outwards], order[outwards])
    of_location, of_spread = (scale_reduction(each.reshape(halves.shape)) for each in scores)
    return float(np.fmax(of_location, of_spread))


def scale_reduction(runs: Samples) -> float:
    """Gelman and Rubin's factor: the pooled standard deviation over that within a run."""
    within = runs.var(axis=1, ddof=1).mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.sqrt(1 - 1 / runs.shape[1] + runs.mean(axis=1).var(ddof=1) / within))


def standard_error(values: ArrayLike) -> float:
    """The Monte Carlo standard error of the samples' mean."""
    size = effective_size(values)
    return math.nan if math.isnan(size) else float(np.std(np.asarray(values), ddof=1)) / math.sqrt(size)


def geweke_score(values: ArrayLike, first: float = 0.1, last: float = 0.5) -> float:
    """The difference between the means of a run's start and end, in standard errors: standard normal if stationary."""
    run = np.asarray(values, dtype=float)
    start, end = run[: int(first * run.size)], run[run.size - int(last * run.size) :]
    error = math.hypot(standard_error(start), standard_error(end))
    return float(start.mean() - end.mean()) / error if math.isfinite(error) else math.nan


def _halves(values: ArrayLike) -> Samples | None:
    """Each run cut in two, so that a drift shows as disagreement; None if the samples cannot be judged."""
    runs = np.atleast_2d(np.asarray(values, dtype=float))
    if runs.shape[1] < FEWEST_SAMPLES:
        return None
    half = runs.shape[1] // 2
    halves = np.vstack((runs[:, :half], runs[:, -half:]))
    low, high = float(halves.min()), float(halves.max())
    if not 0 < high - low < math.inf:
        return None
    return (halves - low) / (high - low) if high - low > 1e100 or high - low < 1e-100 else halves  # squares must fit


def _normal_scores(ordered: Samples, places: NDArray[np.intp]) -> Samples:
    """The normal quantile of each ordered sample's rank, put back in its place. Ties share their mean rank."""
    edges = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1], [True])))
    scores = np.empty(ordered.size)
    scores[places] = np.repeat(_scores_by_rank(ordered.size)[edges[:-1] + edges[1:] - 1], np.diff(edges))
    return scores


@functools.lru_cache(maxsize=1)
def _scores_by_rank(count: int) -> Samples:
    """For the ranks 1, 1.5, 2 and so on. Importing SciPy for them would add a sixth of a second to a run."""
    from statistics import NormalDist

    shares = (np.arange(2, 2 * count + 1) / 2 - 0.375) / (count + 0.25)
    return np.fromiter(map(NormalDist().inv_cdf, shares.data), float, len(shares))


def _autocovariance(runs: Samples) -> Samples:
    """The autocovariance at every lag, averaged over the runs."""
    length = runs.shape[1]
    centred = runs - runs.mean(axis=1, keepdims=True)
    unit = 1 << max(0, length.bit_length() - 2)
    padded = -(-2 * length // unit) * unit  # a power of two times 4 to 8, on which the transform is quick
    spectrum = np.fft.rfft(centred, padded)
    covariance: Samples = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=0), padded)
    return np.divide(covariance[:length], length)


def _effective_size(runs: Samples) -> float:
    """Geyer's initial monotone sequence estimate, from correlations that count differences between runs."""
    length = runs.shape[1]
    covariance = _autocovariance(runs)
    within = covariance[0] * length / (length - 1)
    correlation = 1 - (within - covariance) / (covariance[0] + runs.mean(axis=1).var(ddof=1))
    correlation[0] = 1
    pairs = correlation[: max(2, (length - 1) // 2 * 2)].reshape(-1, 2).sum(axis=1)
    noise = np.flatnonzero(pairs <= 0)
    kept = noise[0] if noise.size else pairs.size - 1
    time = 2 * np.minimum.accumulate(pairs[:kept]).sum() - 1 + max(correlation[2 * kept], 0)
    return float(runs.size / max(time, 1 / math.log10(runs.size)))
