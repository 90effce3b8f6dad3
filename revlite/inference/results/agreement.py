"""How well independent runs agree, in their numbers and in their trees."""

import math
from collections.abc import Sequence

import numpy as np

from revlite.inference.results.digest import MOST_SHOWN, settled
from revlite.inference.running.job import Job
from revlite.inference.storage.fingerprint import stochastic_by_name
from revlite.maths.diagnostics import r_hat

RAREST_SPLIT = 0.1


def agreement(jobs: Sequence[Job], with_numbers: bool = True) -> str:
    """A sentence for the largest R-hat among the first parameters, and one for each tree."""
    if len(jobs) == 1:
        return ""
    sentences = []
    if with_numbers and (runs := settled([job.digest for job in jobs])).size:
        factors = np.nan_to_num([r_hat(values) for values in runs.transpose(2, 0, 1)[:MOST_SHOWN]])
        if factors.any():
            sentences.append(f"Largest R-hat: {factors.max():.3f} ({jobs[0].digest.names[factors.argmax()]}).")
    nodes = stochastic_by_name(jobs[0].setup.recipe.model)
    for name in jobs[0].topologies if all(job.topologies for job in jobs) else ():
        parents = settled([job.topologies[name] for job in jobs]).astype(np.int64)
        if parents.size and not math.isnan(spread := split_spread(parents, nodes[name].value.rooted)):
            sentences.append(f"Mean standard deviation of split frequencies: {spread:.4f} ({name}).")
    return " ".join(sentences)


def split_spread(parents: np.ndarray, rooted: bool) -> float:
    """The standard deviation among runs of a split's frequency, averaged over those that reach 10% in some run.

    `parents` holds each node's parent, by run and sample. NaN if the trees have no inner branch.
    """
    keys = np.array([_split_keys(run, rooted) for run in parents]).reshape(len(parents), -1)
    splits, which = np.unique(keys, return_inverse=True)
    counts = [np.bincount(run, minlength=len(splits)) for run in which.reshape(keys.shape)]
    frequencies = np.array(counts) / parents.shape[1]
    common = frequencies[:, frequencies.max(axis=0) >= RAREST_SPLIT]
    return float(common.std(axis=0, ddof=1).mean()) if common.size else math.nan


def _split_keys(parents: np.ndarray, rooted: bool) -> np.ndarray:
    """For each sample and inner branch, the sum of a random number for each tip on one side."""
    samples, nodes = parents.shape
    tips = parents[parents >= 0].min(initial=nodes)
    offsets = np.arange(samples)[:, None] * nodes
    above = np.where(parents < 0, -1, parents + offsets).ravel()
    at = (offsets + np.arange(tips)).ravel()
    weights = np.tile(np.random.default_rng(0).integers(2**64, size=tips, dtype=np.uint64), samples)
    keys = np.zeros(above.size, np.uint64)
    while at.size:
        np.add.at(keys, at, weights)
        at = above[at]
        at, weights = at[at >= 0], weights[at >= 0]
    below, everything = keys.reshape(samples, nodes)[:, tips:-1], keys[nodes - 1]
    return below if rooted else np.minimum(below, everything - below)
