"""Running scripts in folders of their own, and stopping them part of the way."""

import contextlib
import io
import os
import signal
import sys
from pathlib import Path

import pytest

import revlite
from revlite.inference.running import crews
from revlite.shell.cli import main
from revlite.shell.sinks import StreamSink

# Every kind of state that a chain has: a tree, a simplex, hidden categories, learned steps and covariances.
MODEL = """
write(">a\\nAACGTACGT\\n>b\\nAACGTATGT\\n>c\\nGACATACGT\\n>d\\nGACGTATAT\\n>e\\nGTCGTATAA\\n", filename="five.fasta")
data <- readDiscreteCharacterData("five.fasta")
age ~ dnGamma(4, 4)
tree ~ dnUniformTimeTree(age, data.taxa())
pi ~ dnDirichlet([2, 2, 2, 2])
kappa ~ dnReversibleJumpMixture(1, dnLognormal(0, 1), 0.5)
a ~ dnNormal(0, 1)
b ~ dnNormal(a, 1)
function half() { part <- b / 2; return part }
function clock(x) { return exp(x + half()) / 5 }
rate := clock(a)
seq ~ dnPhyloCTMC(tree, fnHKY(kappa, pi), branchRates=rate, type="DNA")
seq.clamp(data)
joint = mvAVMVN(waitBeforeLearning=20, waitBeforeUsing=50)
joint.addVariable(a)
joint.addVariable(b)
moves = [joint, mvNNI(tree), mvNodeTimeSlideUniform(tree), mvRJSwitch(kappa), mvScale(kappa), mvScale(age)]
monitors = [mnModel(filename="out/run.log", printgen=3), mnFile(tree, filename="out/run.trees", printgen=10)]
monitors.append(mnNexus("out/run.nex", tree, printgen=25))
whole = model(seq)
"""
ANALYSES = {
    "mcmc": 'run = mcmc(whole, monitors, moves, nruns=2, combine="mixed"); run.burnin(LENGTH, 50); run.run(LENGTH)',
    "mcmcmc": "run = mcmcmc(whole, monitors, moves, nchains=3, tuneHeat=TRUE); run.run(LENGTH, tuningInterval=70)",
    "stones": 'run = powerPosterior(whole, moves, monitors, "out/powers.txt", cats=5, sampleFreq=5)\n'
    "run.burnin(LENGTH, 50); run.run(LENGTH)",
    "validation": 'run = validationAnalysis(mcmc(whole, monitors, moves), 3, "out")\n'
    "run.burnin(LENGTH, 50); run.run(LENGTH); run.summarize()",
}


class Folder:
    """Holds `job.Rev`, and runs the command on it."""

    def __init__(self, path, text):
        self.path = path
        path.mkdir()
        (path / "job.Rev").write_text(text)

    def run(self, *flags):
        """In this process. Gives the exit status, and keeps the results that were printed and all that was said."""
        out, notes = io.StringIO(), io.StringIO()
        with contextlib.chdir(self.path), contextlib.redirect_stdout(out), contextlib.redirect_stderr(notes):
            try:
                status = main([*flags, "job.Rev"])
            except SystemExit as stop:
                status = stop.code
        self.printed, self.said = out.getvalue(), out.getvalue() + notes.getvalue()
        return status

    @property
    def logs(self):
        files = (file for file in (self.path / "out").rglob("*") if file.is_file())
        return {file.relative_to(self.path): file.read_bytes() for file in files if ".revlite" not in str(file)}


@pytest.fixture
def folder(tmp_path):
    return lambda name, text: Folder(tmp_path / name, text)


@pytest.fixture(params=ANALYSES)
def script(request):
    """For each kind of analysis, a function from the number of generations to a script."""
    return lambda length: MODEL + ANALYSES[request.param].replace("LENGTH", str(length))


@pytest.fixture
def every_analysis():
    """One script with them all, and with lines that it appends itself."""
    parts = [text.replace('"out"', '"out/validation"') for text in ANALYSES.values()]
    note = '\nwrite("done\\n", filename="out/notes.txt", append=TRUE)\n'
    own = '\nmonitors = [mnModel(filename="out/all.log", append=TRUE), mnFile(tree, filename="out/{}.trees")]\n'
    text = MODEL + parts[0] + note + own.format("heated") + parts[1] + note + own.format("s") + note.join(parts[2:])
    return lambda length: text.replace("LENGTH", str(length))


@pytest.fixture
def signal_after(monkeypatch):
    """Arms a signal, which this process raises in itself once progress has been reported so many times."""
    armed = []

    @contextlib.contextmanager
    def progress(self, label, total):
        def show(done):
            if armed and (number := armed.pop()):
                signal.raise_signal(number)

        yield show

    def arm(reports, number=signal.SIGTERM):
        armed[:] = [number, *[0] * (reports - 1)]

    monkeypatch.setattr(StreamSink, "progress", progress)
    monkeypatch.setattr(crews, "TURN_SECONDS", 0.004)
    return arm


@pytest.fixture
def python():
    """The start of a command for a child process, and an environment in which it finds this revlite."""
    return [sys.executable], os.environ | {"PYTHONPATH": str(Path(revlite.__file__).parents[1])}
