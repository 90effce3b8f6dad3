"""Stopping rules. A run ends at its first limit, or when all of its convergence rules hold."""

from dataclasses import replace
from functools import partial
from typing import Literal, TypeAlias

from revlite.errors import RevError
from revlite.graph.annotations import IntegerPos, Natural, Probability, RealPos, String
from revlite.inference.analyses import stopping
from revlite.inference.analyses.stopping import Rule
from revlite.language.declare import procedure
from revlite.library.analyses.examples import CHAIN, COIN

Method: TypeAlias = Literal["ESS", "SEM"]
ROWS_FOR_EACH_SAMPLE = 16  # so that thinning the log hardly lowers its effective size
SECONDS_IN = {"seconds": 1, "minutes": 60, "hours": 3600}
TWO_RUNS = COIN + 'chain = mcmc(model(p), [mnModel(filename="coin.log")], nruns=2); '


@procedure("srMaxIteration", example=CHAIN + "chain.run(rules=[srMaxIteration(1000)])")
def max_iteration(maxIteration: Natural) -> Rule:
    """Ends a run at this generation, counted from the start of the first run."""
    return Rule("srMaxIteration", last=maxIteration)


@procedure("srMaxTime", example=CHAIN + 'chain.run(1000, rules=[srMaxTime(2, "hours")])')
def max_time(maxTime: RealPos, unit: Literal["seconds", "minutes", "hours"] = "seconds") -> Rule:
    """Ends a run after this much time."""
    return Rule("srMaxTime", seconds=maxTime * SECONDS_IN[unit])


@procedure("srMinESS", example=CHAIN + 'chain.run(rules=[srMinESS(200, "output/coin.log", 1000)])')
def min_ess(minEss: RealPos, filename: String, frequency: IntegerPos = 10000, burninMethod: Method = "ESS") -> Rule:
    """Holds when every column of every run's log has this effective sample size.

    Like all convergence rules, it looks every `frequency` generations, after the burn-in, up to half of the log, that
    gives the largest ESS or the smallest standard error (SEM).
    """
    rule = _rule("srMinESS", partial(stopping.enough_samples, minEss), filename, frequency, burninMethod)
    return replace(rule, most_rows=max(rule.most_rows, ROWS_FOR_EACH_SAMPLE * minEss))


@procedure("srGelmanRubin", example=TWO_RUNS + 'chain.run(9000, rules=[srGelmanRubin(1.01, "coin.log", 1000)])')
def gelman_rubin(R: RealPos, filename: String, frequency: IntegerPos = 10000, burninMethod: Method = "ESS") -> Rule:
    """Holds when the potential scale reduction of every column, over two runs or more, is below `R`."""
    if not R > 1:
        raise RevError("srGelmanRubin needs an R above 1, such as 1.01: runs that agree have a factor near 1.")
    return _rule("srGelmanRubin", partial(stopping.runs_agree, R), filename, frequency, burninMethod, runs=2)


@procedure("srGeweke", example=CHAIN + 'chain.run(9000, rules=[srGeweke(filename="output/coin.log", frequency=1000)])')
def geweke(
    prob: Probability = 0.05,
    frac1: Probability = 0.1,
    frac2: Probability = 0.5,
    *,
    filename: String,
    frequency: IntegerPos = 10000,
    burninMethod: Method = "ESS",
) -> Rule:
    """Holds when no column's mean differs, at level `prob`, between the first `frac1` and last `frac2` of a run."""
    if not (frac1 > 0 and frac2 > 0 and frac1 + frac2 <= 1):
        raise RevError("srGeweke needs frac1 and frac2 above 0, with a sum of at most 1.")
    test = partial(stopping.ends_agree, _level(prob), frac1, frac2)
    return _rule("srGeweke", test, filename, frequency, burninMethod)


@procedure("srStationarity", example=TWO_RUNS + 'chain.run(9000, rules=[srStationarity(0.01, "coin.log", 1000)])')
def stationarity(
    prob: Probability, filename: String, frequency: IntegerPos = 10000, burninMethod: Method = "ESS"
) -> Rule:
    """Holds when no run's mean of any column differs, at level `prob`, from the mean over all runs."""
    return _rule(
        "srStationarity", partial(stopping.means_agree, _level(prob)), filename, frequency, burninMethod, runs=2
    )


def _rule(name: str, test: stopping.Test, filename: str, frequency: int, method: str, runs: int = 1) -> Rule:
    return Rule(name, test=test, filename=filename, frequency=frequency, burnin_method=method, fewest_runs=runs)


def _level(prob: float) -> float:
    if not 1e-12 < prob < 1:
        raise RevError("'prob' is the level of a test, between 0 and 1, such as 0.05.")
    return prob
