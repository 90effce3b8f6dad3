"""Damaged input gets a result or a RevError from each of our parsers, never a fault or a long wait.

FUZZ_SECONDS sets the CPU time for each parser and FUZZ_SEED the seed. Inputs that fail stay in the test's folder.
"""

import contextlib
import io
import itertools
import json
import os
import random
import re
import signal
import time
import traceback
import zipfile
from pathlib import Path

import pytest

from revlite.errors import RevError, Source
from revlite.language.declare import Registry
from revlite.language.workspace import Workspace
from revlite.library import registry
from revlite.shell.report import describe
from revlite.shell.sinks import StreamSink
from revlite.syntax.parser import Malformed, is_complete, parse_past_errors

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a CPU timer")]

SECONDS, SEED = float(os.environ.get("FUZZ_SECONDS", "5")), int(os.environ.get("FUZZ_SEED", "1"))
CPU_SECONDS_FOR_ONE = 10
TOKEN = re.compile(rb"[\w.]+|.", re.DOTALL)
SYMBOLS = [bytes([byte]) for byte in b"()[]{},;:'\"&=#~<->|!^%*/+?\\_. \t\r\n\0\xff"]
NUMBERS = ["0", "-1", "0.5", "1e308", "1e999", "1e-320", "nan", "Inf", "NA", "9" * 19, "9" * 400, "9" * 5000, "²", "٣"]
PIECES = [*SYMBOLS, *(text.encode() for text in [*NUMBERS, "é", "\ufeff", "\u2028", "\u201c", "[&index=1]", "[]"])]
ODD_VALUES = [None, True, -1, 0, 10**30, 1e308, float("nan"), "", "x", [], [[]], [-1], [10**9] * 7, {}, {"$array": "x"}]

ROOTED = "((A[&index=1,x={1,2}]:1,'B b':1)0.9:2,(C:2.5,D_d:1e-1)[&p=\"q\"]:0.5):0;"
OTHER = "[&R] ((A:1,C:1):2,('B b':2,D_d:0):1);"
UNROOTED = "(A:0.1,'B b':0.2,(C:0.3,D_d:0.4)75:0.5);"
NEXUS = "#NEXUS\nbegin trees;\ntranslate 1 A, 2 'B b', 3 C;\ntree a = [&R] ((1:1,2:1):1,3:2);\n"
NEXUS += "tree b = ((1:1,3:1):1,2:2);\nend;\n"
TREE_LOG = "Iteration\tPosterior\tpsi\n" + "".join(f"{n}\t-1.5\t{tree}\n" for n, tree in enumerate([ROOTED, OTHER] * 3))
LOG = "Iteration\tPosterior\tx[1]\tx[2]\n" + "".join(f"{n}\t-{n % 3}.5\t{n * n % 7}\t1e-{n}\n" for n in range(12))
MODEL = """
write(">a\\nAACGTAC\\n>b\\nAACGTAT\\n>c\\nGACATAC\\n>d\\nGACGTNT\\n", filename="four.fasta")
data <- readDiscreteCharacterData("four.fasta")
rate ~ dnGamma(20, 2); k ~ dnCategorical(simplex(1, 1)); scales <- [1.0, 2.0]
tree ~ dnUniformTopologyBranchLength(data.taxa(), dnExponential(rate * scales[k]))
pi ~ dnDirichlet([2, 2, 2, 2])
seq ~ dnPhyloCTMC(tree, fnF81(pi), type="DNA"); seq.clamp(data)
moves = [mvScale(rate), mvNNI(tree), mvBranchLengthScale(tree), mvBetaSimplex(pi)]
monitors = [mnFile(rate, pi, tree, filename="a.log", printgen=10)]
"""


class TooSlowError(BaseException):
    pass


def mutated(rng, samples):
    tokens = TOKEN.findall(rng.choice(samples))
    for _ in range(rng.choice([1, 1, 1, 2, 3, 8])):
        start = rng.randrange(len(tokens) + 1)
        end = start + rng.choice([0, 1, 1, 1, 2, 10, len(tokens)])
        tokens[start:end] = rng.choice(
            [
                [],
                [rng.choice(PIECES)],
                [rng.choice(PIECES)],
                [rng.choice(TOKEN.findall(rng.choice(samples)))],
                tokens[start:end][:10] * rng.choice([2, 2, 3, 300]),
            ]
        )
    return b"".join(tokens)


def fuzz(folder, samples, use, mutate=mutated):
    """Hands `use` the samples, which must work, and then mutations of them, in a file named `input`."""

    def give_up(*_):
        raise TooSlowError

    path, rng, faults = folder / "input", random.Random(SEED), {}
    for sample in samples:
        path.write_bytes(sample)
        use(path)
    usual, end = signal.signal(signal.SIGPROF, give_up), time.process_time() + SECONDS
    for count in itertools.takewhile(lambda _: time.process_time() < end, itertools.count(1)):
        path.write_bytes(mutate(rng, samples))
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_FOR_ONE)
        try:
            use(path)
        except RevError as error:
            assert describe(error)
        except (Exception, TooSlowError) as fault:
            frames = [frame for frame in traceback.extract_tb(fault.__traceback__) if frame.filename != __file__]
            place = f"{type(fault).__name__} at {frames[-1].filename}:{frames[-1].lineno}"
            if place not in faults:
                faults[place] = path.rename(folder / f"fault_{count}")
                (folder / f"fault_{count}.txt").write_text(traceback.format_exc(), encoding="utf-8")
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    signal.signal(signal.SIGPROF, usual)
    print(f"{count} inputs in {SECONDS:g} s")
    assert faults == {}


def each_of(rev, *scripts):
    """Runs every script, although an earlier one was refused."""

    def use(_):
        for script in scripts:
            with contextlib.suppress(RevError):
                rev(script)

    return use


def test_rev_text(tmp_path, monkeypatch):
    monkeypatch.setattr(Workspace, "path", lambda *_: tmp_path / "any")
    harmless = Registry()  # without the procedures, which alone reach files and other programs; even print writes files
    for builtin in registry().builtins:
        if builtin.role in ("function", "distribution") or builtin.name in ("clamp", "setValue", "append"):
            harmless.add(builtin)
    workspace = Workspace(harmless, StreamSink(io.StringIO(), io.StringIO()), folder=tmp_path)

    def use(path):
        text = path.read_bytes().decode(errors="replace")
        is_complete(text)
        statements = list(parse_past_errors(Source("input", text)))
        fresh = Workspace(harmless, workspace.sink, folder=tmp_path, seed=1)
        with contextlib.suppress(TooSlowError):  # a script may well loop for ever
            for statement in statements:
                try:
                    if isinstance(statement, Malformed):
                        assert all(map(describe, statement.errors))
                    else:
                        fresh.execute(statement)
                except RevError as error:
                    describe(error)

    cases = sorted((Path(__file__).parent / "cases" / "language").glob("*.Rev"))
    samples = [re.sub(rb"(?m)^#.*\n", b"", case.read_bytes()) for case in cases]
    fuzz(tmp_path, [sample for sample in samples if sample and not re.search(rb"while|\d{4}|\de\d", sample)], use)


def test_newick(rev):
    uses = 't; t.treeLength(); t.taxa(); writeNexus("out.nex", t); t.rootAge()'
    scripts = [f't = readTrees("input", treetype="{kind}")[1]; {uses}' for kind in ("clock", "non-clock")]
    fuzz(rev.folder, [text.encode() for text in (ROOTED, OTHER, UNROOTED, NEXUS)], each_of(rev, *scripts))


def test_tree_traces_and_logs(rev, monkeypatch):
    monkeypatch.setattr("revlite.phylo.traces.trace.BATCH_BYTES", 100)  # so that the compiled scanner reads first
    uses = "t.getTree(1); mapTree(t); mccTree(t); consensusTree(t); t.summarize()"
    scripts = [f't = readTreeTrace("input", treetype="{kind}"); {uses}' for kind in ("clock", "non-clock")]
    scripts += ['t = readTrace("input"); summary(t); t[1].summarize()', 'readDataFrame("input")']
    scripts += ['readDataDelimitedFile("input")']
    samples = [TREE_LOG, NEXUS, f"{UNROOTED}\n" * 4, LOG, LOG.replace("\t", ",")]
    fuzz(rev.folder, [text.encode() for text in samples], each_of(rev, *scripts))


def with_odd_value(rng, entry):
    """A JSON document with one part dropped, changed or replaced."""
    if not (isinstance(entry, dict | list) and entry) or rng.random() < 0.05:
        return entry + rng.choice([-1, 1, 100]) if type(entry) is int and rng.random() < 0.5 else rng.choice(ODD_VALUES)
    key = rng.choice(list(entry) if isinstance(entry, dict) else range(len(entry)))
    if rng.random() < 0.05:
        del entry[key]
    else:
        entry[key] = with_odd_value(rng, entry[key])
    return entry


def damaged_checkpoint(rng, samples):
    """Either its bytes are damaged, or it is a sound archive of a damaged document."""
    if rng.random() < 0.3:
        damaged = bytearray(samples[0])
        damaged[rng.choice([rng.randrange(len(damaged)), rng.randrange(100), -rng.randrange(150)])] = rng.randrange(256)
        return bytes(damaged[: rng.choice([None, None, None, rng.randrange(len(damaged))])])
    with zipfile.ZipFile(io.BytesIO(samples[0])) as old, zipfile.ZipFile(result := io.BytesIO(), "w") as new:
        for name in old.namelist():
            member = old.read(name)
            new.writestr(name, json.dumps(with_odd_value(rng, json.loads(member))) if ".json" in name else member)
    return result.getvalue()


def test_checkpoints(rev):
    chain = "chain = mcmc(model(seq), monitors, moves); "
    rev(MODEL + chain + 'chain.run(50, checkpointFile="a.ckp")')
    log = (rev.folder / "a.log").read_bytes()

    def use(_):
        (rev.folder / "a.log").write_bytes(log)
        rev(chain + 'chain.initializeFromCheckpoint("input"); chain.run(10)')

    fuzz(rev.folder, [(rev.folder / "a.ckp").read_bytes()], use, damaged_checkpoint)
