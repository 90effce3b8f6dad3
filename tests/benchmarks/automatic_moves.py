"""The worst parameter's effective samples per CPU second: automatic moves beside those that a script names.

    python tests/benchmarks/automatic_moves.py DATA_FOLDER [MODEL ...]

The folder holds primates_and_galeopterus_cytb.nex, from the RevBayes tutorials. Each chain runs twice with one seed:
without a monitor for its time, and with one for its samples, of which the first quarter is dropped.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from revlite import Workspace
from revlite.maths.diagnostics import effective_size
from revlite.tables import read_log

# Inner branches trade numbers as the tree changes, so only the rates of the tips are parameters in their own right.
CLOCK_PRIMATES = """
data <- readDiscreteCharacterData(folder + "/primates_and_galeopterus_cytb.nex")
taxa <- data.taxa()
birth ~ dnExponential(10)
death ~ dnExponential(10)
psi ~ dnBDP(lambda=birth, mu=death, rho=0.1, rootAge=80.0, taxa=taxa)
log_rate ~ dnNormal(-5, 1)
spread ~ dnExponential(3)
for (b in 1:(2*taxa.size() - 2)) rates[b] ~ dnLognormal(log_rate, spread)
freqs ~ dnDirichlet(rep(1, 4))
exchange ~ dnDirichlet(rep(1, 6))
shape ~ dnExponential(1.0)
site_rates := fnDiscretizeGamma(shape, shape, 4)
seqs ~ dnPhyloCTMC(tree=psi, Q=fnGTR(exchange, freqs), siteRates=site_rates, branchRates=rates, type="DNA")
seqs.clamp(data)
for (b in 1:taxa.size()) tip_rates[b] := rates[b]
duration := psi.treeLength()
moves = [mvScale(birth), mvScale(death), mvSlide(log_rate), mvScale(spread), mvSubtreeScale(psi, weight=3),
         mvNarrow(psi, weight=taxa.size()/2), mvFNPR(psi, weight=taxa.size()/4),
         mvNodeTimeSlideUniform(psi, weight=taxa.size()), mvScale(shape, lambda=0.3, weight=2),
         mvBetaSimplex(freqs, alpha=100, weight=2), mvDirichletSimplex(freqs, alpha=1000),
         mvBetaSimplex(exchange, alpha=100, weight=3), mvDirichletSimplex(exchange, alpha=1000)]
for (b in 1:rates.size()) moves.append(mvScale(rates[b]))
whole = model(psi)
"""
# The observations are made up.
HIERARCHICAL = """
centre ~ dnNormal(0, 10)
slope ~ dnNormal(0, 10)
between ~ dnExponential(1)
within ~ dnExponential(1)
moves = [mvSlide(centre), mvSlide(slope, delta=0.1), mvScale(between), mvScale(within, lambda=0.1)]
for (g in 1:100) {
    intercept[g] ~ dnNormal(centre, between)
    moves.append(mvSlide(intercept[g]))
    for (j in 1:20) {
        x <- sin(g * 20.0 + j)
        y[g][j] ~ dnNormal(intercept[g] + slope * x, within)
        y[g][j].clamp(sin(g * 1.0) + 2 * x + sin(g * j * 7.0))
    }
}
whole = model(centre)
"""
MODELS = {  # the script, its parameters, and how many generations to run
    "clock_primates": (
        CLOCK_PRIMATES,
        "birth, death, log_rate, spread, freqs, exchange, shape, duration, tip_rates",
        20000,
    ),
    "hierarchical": (HIERARCHICAL, "centre, slope, between, within, intercept", 40000),
}


def efficiency(name: str, is_automatic: bool, data: Path, seed: int, share: float) -> float:
    script, parameters, generations = MODELS[name]
    with tempfile.TemporaryDirectory() as folder:

        def run(monitors: str, count: int) -> float:
            rev = Workspace(seed=seed, folder=folder, quiet=True)
            rev["folder"] = str(data.resolve())
            rev.run(f"{script}chain = mcmc(whole, {monitors}{'' if is_automatic else ', moves'})")
            began = time.process_time()
            rev.run(f"chain.run({count})")
            return time.process_time() - began

        run("VectorMonitors()", 10)  # compiles
        seconds = run("VectorMonitors()", count := int(share * generations))
        run(
            f'[mnFile({parameters}, filename="run.log", printgen=1, posterior=FALSE, likelihood=FALSE, prior=FALSE)]',
            count,
        )
        log = read_log(Path(folder) / "run.log")
    sizes = sorted(zip(map(effective_size, log.values[count // 4 :].T[1:]), log.names[1:], strict=True))
    worst = ", ".join(f"{parameter} {size:.0f}" for size, parameter in sizes[:4])
    print(f"    {'automatic' if is_automatic else 'script'}, seed {seed}: {seconds:.1f} s; {worst}", flush=True)
    return sizes[0][0] / seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="*", default=list(MODELS), help=" or ".join(MODELS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--length", type=float, default=1.0, help="a factor for the number of generations")
    parser.add_argument("--at-least", type=float, default=3.0, help="fail where the ratio is smaller")
    options = parser.parse_args()
    ratios = []
    for name in options.models:
        ours, theirs = (
            statistics.median(
                efficiency(name, is_automatic, options.data, seed + 1, options.length)
                for seed in range(options.repeats)
            )
            for is_automatic in (True, False)
        )
        ratios.append(ours / theirs)
        print(f"{name}: automatic {ours:.1f}/s, the script's {theirs:.1f}/s, ratio {ratios[-1]:.1f}", flush=True)
    return int(min(ratios) < options.at_least)


if __name__ == "__main__":
    raise SystemExit(main())
