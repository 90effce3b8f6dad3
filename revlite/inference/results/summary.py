"""Tables that describe samples, and plain words on whether a run can be trusted."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from revlite.jit import Matrix
from revlite.maths.diagnostics import effective_size, geweke_score, hpd_interval, r_hat
from revlite.sink import Tabular

ENOUGH_ESS, WORST_R_HAT, WORST_DRIFT = 200, 1.01, 4.0
MOST_NAMED, WIDTH = 4, 100
MAY_BE_FLAT = ("Posterior", "Likelihood", "Prior")


@dataclass(frozen=True)
class Estimate:
    """What the samples say of one quantity. A measure that means nothing for them is NaN."""

    name: str
    mean: float
    sd: float
    median: float
    interval: tuple[float, float]
    ess: float
    r_hat: float
    drift: float  # the largest Geweke score of any run

    @classmethod
    def of(cls, name: str, runs: Matrix, mass: float = 0.95) -> "Estimate":
        """From one row of samples for each run."""
        runs = np.ascontiguousarray(runs)
        ordered = np.sort(runs, axis=None)
        with np.errstate(all="ignore"):
            return cls(
                name,
                mean=float(ordered.mean()),
                sd=float(ordered.std(ddof=ordered.size > 1)) if ordered[0] != ordered[-1] else 0.0,
                median=float(ordered[(ordered.size - 1) // 2] + ordered[ordered.size // 2]) / 2,
                interval=hpd_interval(ordered, mass),
                ess=effective_size(runs),
                r_hat=r_hat(runs) if len(runs) > 1 else math.nan,
                drift=max(abs(geweke_score(run)) for run in runs),
            )


def figure(value: float, layout: str = ".5g") -> str:
    return "-" if math.isnan(value) else format(value, layout)


def wrapped(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False)


def estimate_table(estimates: Sequence[Estimate], mass: float, has_runs: bool) -> Tabular:
    rows = [["Parameter", "Mean", "SD", "Median", f"{mass * 100:g}% HPD from", "to", "ESS", "R-hat"]]
    for each in estimates:
        figures = map(figure, (each.mean, each.sd, each.median, *each.interval))
        rows.append([each.name, *figures, figure(each.ess, ".0f"), figure(each.r_hat, ".3f")])
    return Tabular(rows if has_runs else [row[:-1] for row in rows])


def warnings(estimates: Sequence[Estimate]) -> list[str]:
    """What has not converged, and what to try."""
    scarce = [each for each in estimates if each.ess < ENOUGH_ESS]
    times = math.ceil(ENOUGH_ESS / min((each.ess for each in scarce), default=ENOUGH_ESS))
    findings = [
        (
            [each for each in estimates if not math.isfinite(each.mean)],
            "Some samples of {} are infinite or not a number. Check the formulas and priors that give them.",
        ),
        (
            [each for each in estimates if each.r_hat > WORST_R_HAT],
            f"Not converged: the runs disagree about {{}} (R-hat above {WORST_R_HAT}). Run for longer and drop more"
            " burn-in. If that does not help, the posterior may have several peaks: try mcmcmc.",
        ),
        (
            scarce,
            f"Not converged: the effective sample size (ESS) is under {ENOUGH_ESS} for {{}}. Run at least {times} times"
            " as long, tune the moves in a burnin(), or give these parameters' moves more weight.",
        ),
        (
            [each for each in estimates if each.drift > WORST_DRIFT],
            "Not converged: the start and the end of a run differ for {}. Drop more burn-in, or run for longer.",
        ),
    ]
    return [wrapped(text.format(_listed(found))) for found, text in findings if found]


def verdict(estimates: Sequence[Estimate], has_runs: bool) -> list[str]:
    """The warnings, or else what was checked; and which quantities could not be judged."""
    lines = warnings(estimates)
    if not lines and any(each.ess > 0 for each in estimates):
        agreement = ", and the runs agree." if has_runs else ". A second run (nruns=2) would be a stronger check."
        lines.append(f"No sign of trouble: every effective sample size (ESS) is at least {ENOUGH_ESS}{agreement}")
    if still := [each for each in estimates if each.sd == 0 and each.name not in MAY_BE_FLAT]:
        lines.append(f"Never changed: {_listed(still)}. Unless that is meant, check the moves with operatorSummary().")
    if unjudged := [each for each in estimates if each.sd > 0 and math.isnan(each.ess)]:
        lines.append(f"There are too few samples to judge {_listed(unjudged)}. Run for longer.")
    return lines


def _listed(estimates: Sequence[Estimate]) -> str:
    names = ", ".join(each.name for each in estimates[:MOST_NAMED])
    return names if len(estimates) <= MOST_NAMED else f"{names} and {len(estimates) - MOST_NAMED} more"
