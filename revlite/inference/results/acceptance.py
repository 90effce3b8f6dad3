"""The table that `operatorSummary` prints."""

import itertools

from revlite.inference.chain import Chain
from revlite.inference.tempering import Ladder
from revlite.sink import Tabular


def operator_summary(ladder: Ladder, since_tuning: bool) -> list[str]:
    """Tables, and the lines between them."""
    if len(ladder.chains) == 1:
        return [_moves(ladder.home, since_tuning)]
    parts = []
    for at, (chain, heat) in enumerate(zip(ladder.chains, ladder.heats, strict=True), start=1):
        parts += [f"Chain {at}, with heat {heat:.4g}", _moves(chain, since_tuning), ""]
    rows = [("Swap", "Tried", "Accepted", "Rate")]
    for colder, hotter in itertools.combinations(range(len(ladder.chains)), 2):
        if (counts := ladder.swaps[colder, hotter]).any():
            rows.append((f"{colder + 1} with {hotter + 1}", *_tally(*counts)))
    return [*parts, Tabular(rows)]


def _moves(chain: Chain, since_tuning: bool) -> Tabular:
    counts = chain.sampler.counts - chain.tuner.counted * since_tuning
    rows = [("Move", "Variable", "Weight", "Tried", "Accepted", "Rate", "Step")]
    sampler = chain.sampler
    for proposal, boost, count, size in zip(sampler.proposals, sampler.boosts, counts, sampler.steps, strict=True):
        step = f"{proposal.step.label} = {size:.6g}" if proposal.step else ""
        rows.append((proposal.name, proposal.subject, f"{proposal.weight * boost:.4g}", *_tally(*count), step))
    return Tabular(rows, "<<>>>><")


def _tally(tried: int, accepted: int) -> tuple[str, str, str]:
    return str(tried), str(accepted), f"{accepted / tried:.4f}" if tried else "-"
