"""The worst parameter's effective samples per CPU second: automatic moves beside those that a script names.

    python tests/benchmarks/automatic_moves.py DATA_FOLDER [MODEL.Rev ...]

The folder holds the data of the RevBayes tutorials. A model defines `moves`, and names its parameters in `watched`.
Each chain is timed from its first generation, and the first quarter of its samples is dropped. The figures are
medians over seeds. It fails if a ratio is too small, or if the two kinds of chain disagree on a posterior mean.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from revlite import Workspace
from revlite.inference.chain import Chain
from revlite.maths.diagnostics import effective_size

MODELS = [Path(__file__).parent / "models" / f"{name}.Rev" for name in ("clock_primates", "hierarchical", "regression")]
FEWEST_TO_COMPARE = 50  # effective samples in each run; with fewer, the error of a mean is not known
MOST_ERRORS = 4.5


class Run(NamedTuple):
    names: list[str]
    means: np.ndarray
    errors: np.ndarray
    sizes: np.ndarray
    seconds: float


def sample(script, is_automatic, seed, options):
    rev = Workspace(seed=seed, quiet=True)
    rev["folder"] = str(options.data.resolve())
    rev.source(script)
    watched = rev["watched"].split()
    rev.run(f"chain = mcmc(model({watched[0]}){'' if is_automatic else ', moves'})")
    chain = Chain(rev["chain"].recipe, np.random.default_rng(seed), lambda model: [*map(model.named.get, watched)])
    chain.sampler.record_every([1])
    nodes, rows, began = chain.watch(chain.model), [], time.process_time()
    while (seconds := time.process_time() - began) < options.seconds:
        interval = options.tuning_interval if seconds < options.seconds / 4 else 0
        for samples in chain.advance(2**62, interval, deadline=time.monotonic() + 0.1):
            rows.append(np.hstack([samples.numbers(node) for node in nodes]))
    columns = np.vstack(rows)[chain.age // 4 :].T
    names = [f"{node}[{at + 1}]".removesuffix("[1]") for node in nodes for at in range(np.size(node.value))]
    sizes = np.nan_to_num([effective_size(column) for column in columns], nan=1)
    worst = ", ".join(f"{names[at]} {sizes[at]:.0f}" for at in np.argsort(sizes)[:4])
    print(f"    {'automatic' if is_automatic else 'script'}, seed {seed}: {chain.age} generations; {worst}", flush=True)
    return Run(names, columns.mean(axis=1), columns.std(axis=1) / np.sqrt(sizes), sizes, seconds)


def efficiency(runs):
    return np.median([run.sizes.min() / run.seconds for run in runs])


def error_of_sum(runs):
    """Of the runs' means. A run that is stuck on a ridge cannot tell its own error, but differs from the others."""
    within = np.linalg.norm([run.errors for run in runs], axis=0)
    between = np.std([run.means for run in runs], axis=0) * len(runs) / np.sqrt(max(len(runs) - 1, 1))
    return np.maximum(within, between)


def disagreements(ours, theirs):
    """By name, how many standard errors lie between the means, for the parameters that mixed in all runs."""
    gaps = np.sum([run.means for run in ours], axis=0) - np.sum([run.means for run in theirs], axis=0)
    errors = np.hypot(error_of_sum(ours), error_of_sum(theirs))
    mixed = np.min([run.sizes for run in ours + theirs], axis=0) >= FEWEST_TO_COMPARE
    return {ours[0].names[at]: abs(gaps[at]) / errors[at] for at in np.flatnonzero(mixed)}


def compare(script, options):
    """Whether automatic moves pass."""
    pairs = [[sample(script, kind, seed + 1, options) for kind in (True, False)] for seed in range(options.repeats)]
    ours, theirs = zip(*pairs, strict=True)
    ratio, gaps = efficiency(ours) / efficiency(theirs), disagreements(ours, theirs)
    print(f"{script.stem}: automatic {efficiency(ours):.1f}/s, script {efficiency(theirs):.1f}/s, ratio {ratio:.1f}")
    widest = f"; widest gap {max(gaps.values()):.1f} standard errors, in {max(gaps, key=gaps.get)}" if gaps else ""
    print(f"    {len(gaps)} of {len(ours[0].names)} means compared{widest}", flush=True)
    return ratio >= options.at_least and max(gaps.values(), default=0) <= MOST_ERRORS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", type=Path, default=MODELS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=20.0, help="of CPU time for each chain")
    parser.add_argument("--tuning-interval", type=int, default=0, help="tune the script's moves in the first quarter")
    parser.add_argument("--at-least", type=float, default=3.0, help="fail where the ratio is smaller")
    options = parser.parse_args()
    passes = [compare(script, options) for script in options.models]
    return int(not all(passes))


if __name__ == "__main__":
    raise SystemExit(main())
