"""The CPU time of sampling through the command, the Python API and the Jupyter kernel, and of a user's distribution.

    python tests/benchmarks/interfaces.py [--rounds N] [--scale X]

Each contestant builds the same chain from the same seed and warms it up. They then take turns, so that a busy machine
slows all alike, and each ratio is the median over the rounds. The command and the kernel are processes of their own,
whose threads all count. It fails if an interface takes over 1.1x the command's time, or a user's distribution over 2x
that of the built-in one.
"""

import argparse
import contextlib
import io
import os
import subprocess
import sys
import tempfile
import time
from math import inf, pi
from pathlib import Path
from statistics import median

import psutil
from jupyter_client.manager import start_new_kernel

from revlite import Workspace
from revlite.extend import Real, RealPos, Rng, family, log, parameter
from revlite.shell import jupyter

ALIGNMENT = (Path(__file__).parents[2] / "examples" / "data" / "birds_simulated.nex").as_posix()
SLOWEST_INTERFACE, SLOWEST_DISTRIBUTION = 1.1, 2.0
LESSON = """
T ~ dnUniform(0, 20); q := Probability(3/4 * (1 - exp(-4/3 * 2 * 2e-2 / 30 * T))); k ~ dnBinomial(878, q); k.clamp(11)
chain = mcmc(model(T), [mnModel("a.log", printgen=10), mnScreen(T, printgen=10000)], [mvSlide(T, delta=10)])
"""
TREE = f"""
data <- readDiscreteCharacterData("{ALIGNMENT}"); alpha ~ dnExponential(1)
tree ~ dnUniformTopologyBranchLength(data.taxa(), branchLengthDistribution=dnExponential(10))
seq ~ dnPhyloCTMC(tree, Q=fnJC(4), siteRates=fnDiscretizeGamma(alpha, alpha, 4), type="DNA"); seq.clamp(data)
moves = [mvNNI(tree, weight=5), mvBranchLengthScale(tree, weight=15), mvScale(alpha)]
chain = mcmc(model(tree), [mnModel("a.log", printgen=10), mnFile(tree, filename="a.trees", printgen=10)], moves)
"""
OBSERVATIONS = """
centre ~ dnUniform(-9, 9); spread ~ dnExponential(1)
for (i in 1:COUNT) { y[i] ~ FAMILY(centre, spread); y[i].clamp(i / COUNT) }
chain = mcmc(model(centre), [], [mvSlide(centre), mvScale(spread)])
"""


@family("dnOwnNormal", needs="sd > 0")
class OwnNormal:
    """The normal distribution, as a user would write it."""

    mean: Real = parameter("The centre.")
    sd: RealPos = parameter("The standard deviation.")

    def ln_density(x: float, mean: float, sd: float) -> float:
        return -log(sd) - log(2 * pi) / 2 - ((x - mean) / sd) ** 2 / 2 if sd > 0 else -inf

    def draw(rng: Rng, mean: float, sd: float) -> float:
        return rng.normal(mean, sd)


@contextlib.contextmanager
def command(folder, script):
    """Each of these runs a script, and yields a function that runs more Rev text and one that reads the CPU clock."""
    (folder / "model.Rev").write_text(script, encoding="utf-8")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with psutil.Popen([sys.executable, "-m", "revlite", "-i", "model.Rev"], cwd=folder, text=True, **pipes) as process:

        def run(text):
            print(f'{text}\nprint("done")', file=process.stdin, flush=True)
            while (line := process.stdout.readline()) != "done\n":
                assert line and not line.startswith("Error"), line

        yield run, lambda: sum(process.cpu_times()[:2])


@contextlib.contextmanager
def api(folder, script):
    with contextlib.redirect_stderr(io.StringIO()):
        rev = Workspace(folder=folder, output=io.StringIO())
    rev.declare(OwnNormal)
    rev.run(script)
    yield rev.run, time.process_time


@contextlib.contextmanager
def kernel(folder, script):
    os.environ["JUPYTER_DATA_DIR"] = os.environ["IPYTHONDIR"] = str(folder)
    jupyter.install()
    manager, client = start_new_kernel(kernel_name="revlite", cwd=folder, stderr=subprocess.DEVNULL)

    def run(text):
        reply = client.execute_interactive(text, output_hook=lambda message: None)["content"]
        assert reply["status"] == "ok", reply

    try:
        run(script)
        yield run, lambda: sum(psutil.Process(manager.provisioner.pid).cpu_times()[:2])
    finally:
        client.stop_channels()
        manager.shutdown_kernel()


def race(title, contestants, generations, most, rounds):
    """Prints each one's time beside the first's, and says whether all are within `most` times that."""
    seconds = {name: [] for name in contestants}
    with contextlib.ExitStack() as stack:
        ready = {}
        for name, (interface, script) in contestants.items():
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            run, _ = ready[name] = stack.enter_context(interface(folder, f"seed(1)\n{script}"))
            run(f"chain.run({generations // 10})")
        for _ in range(rounds):
            for name, (run, clock) in ready.items():
                began = clock()
                run(f"chain.run({generations})")
                seconds[name].append(clock() - began)
    first = next(iter(seconds.values()))
    ratios = {name: median(a / b for a, b in zip(times, first, strict=True)) for name, times in seconds.items()}
    print(f"{title}:", ", ".join(f"{name} {median(seconds[name]):.2f} s ({ratios[name]:.2f}x)" for name in seconds))
    return max(ratios.values()) <= most


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of generations in a round")
    options, passed = parser.parse_args(), []
    for title, script, generations in (("lesson", LESSON, 2_000_000), ("tree", TREE, 10_000)):
        contestants = {interface.__name__: (interface, script) for interface in (command, api, kernel)}
        passed.append(race(title, contestants, int(generations * options.scale), SLOWEST_INTERFACE, options.rounds))
    for count, generations in ((1, 1_000_000), (1000, 30_000)):
        script, title = OBSERVATIONS.replace("COUNT", str(count)), f"{count} observed"
        contestants = {name: (api, script.replace("FAMILY", name)) for name in ("dnNormal", "dnOwnNormal")}
        passed.append(race(title, contestants, int(generations * options.scale), SLOWEST_DISTRIBUTION, options.rounds))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
