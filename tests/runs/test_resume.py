"""A run that is stopped in any way, and resumed, writes the logs of one that never was."""

import itertools
import os
import random
import signal
import subprocess
import time

import pytest

from revlite.inference.running import analysis
from revlite.inference.running.job import Job
from revlite.inference.storage import logs
from revlite.inference.storage.rewinding import Rewinder
from revlite.library import monitors

COUNT = "rate ~ dnGamma(2, 1); k ~ dnPoisson(rate); k.clamp(4)\n"
SIMPLE = COUNT + 'chain = mcmc(model(rate), [mnModel(filename="out/a.log")], [mvScale(rate)]); chain.run(20000)'
# The command, with a checkpoint at every turn in place of every minute.
HASTY = (
    "from revlite.inference.running import analysis, crews; analysis.LONG_SECONDS = 0; crews.TURN_SECONDS = 0.02;"
    "from revlite.__main__ import command; command()"
)


def test_samples_do_not_depend_on_threads_or_on_pauses(script, folder, signal_after):
    steady, broken = folder("steady", script(300)), folder("broken", script(300))
    assert steady.run("-s", "7", "--threads", "1") == 0, steady.said
    signal_after(1)
    assert broken.run("-s", "7") == 143, broken.said
    for stops in range(1, 5):
        signal_after(2 + 2 * stops, signal.SIGINT if stops % 2 else signal.SIGTERM)
        assert broken.run("--resume", "--threads", "3") in (0, 130, 143), broken.said
        assert "The moves differ" not in broken.said
    signal_after(10**5)
    assert broken.run("--resume") == 0, broken.said
    assert len(steady.logs) >= 3 and broken.logs == steady.logs


@pytest.mark.parametrize(("kills", "length"), [(2, 150), pytest.param(20, 4000, marks=pytest.mark.slow)])
def test_logs_survive_kill_9_at_random_moments(kills, length, every_analysis, folder, python):
    steady, killed = folder("steady", every_analysis(length)), folder("killed", every_analysis(length))
    assert steady.run("-s", "11") == 0, steady.said
    moments, (start, environment), hits = random.Random(1), python, 0
    total = sum(map(len, steady.logs.values()))
    for size in sorted(moments.uniform(0, 0.9 * total) for _ in range(kills)):
        command = [*start, "-c", HASTY, "-s", "11", "--resume", "job.Rev"]
        with subprocess.Popen(command, cwd=killed.path, env=environment, stdout=subprocess.DEVNULL) as child:
            begun = _written(killed)
            while child.poll() is None and not begun != _written(killed) >= size:
                time.sleep(0.005)
            time.sleep(moments.uniform(0, 0.02))
            child.kill()
        assert child.returncode in (0, -signal.SIGKILL)
        hits += child.returncode != 0
    assert killed.run("--resume") == 0, killed.said
    assert hits >= kills / 2 and killed.logs == steady.logs


def _written(folder):
    try:
        return sum(file.stat().st_size for file in (folder.path / "out").rglob("*.*") if ".revlite" not in str(file))
    except FileNotFoundError:
        return 0


def test_finished_runs_are_passed_over_and_the_seed_is_reused(folder, signal_after):
    second = 'again = mcmc(model(rate), [mnModel(filename="out/b.log")], [mvScale(rate)]); again.run(200000)'
    job = folder("job", f'print("draw", rnorm(1, 0, 1)); {SIMPLE.replace("20000", "9")}; {second}')
    signal_after(4)
    assert job.run() == 143 and "--resume" in job.said
    draw, first = job.said.partition("\n")[0], (job.path / "out/a.log").stat().st_mtime_ns
    signal_after(1)
    assert job.run("--resume") == 143
    assert draw in job.said and "Passed over run(9)" in job.said and "Going on with run(200000)" in job.said
    assert (job.path / "out/a.log").stat().st_mtime_ns == first


def test_a_log_that_an_earlier_analysis_shares_is_not_lost(folder, signal_after):
    text = SIMPLE.replace("20000", "9") + '\nprint("rows", readTrace("out/a.log")[1].size())\n' + SIMPLE
    steady, broken = folder("steady", text), folder("broken", text)
    signal_after(5)
    assert broken.run("-s", "3") == 143
    assert broken.run("--resume") == steady.run("-s", "3") == 0
    assert "rows\t10\n" in broken.said and "Going on with" in broken.said and broken.logs == steady.logs


BETWEEN = """
monitors = [mnModel(filename="out/a.log"), mnNexus("out/a.nex", tree, printgen=50)]
chain = mcmc(model(rate, tree), monitors, nruns=2, combine="sequential")
if (!fileExists("out/sizes.txt")) write("sizes\\n", filename="out/sizes.txt", append=TRUE)
chain.burnin(100, 20)
chain.operatorSummary()
rows = 0
while (rows < 1200) {
    chain.run(200, verbose=0)
    rows = readTrace("out/a.log")[1].size()
    trees = readTreeTrace("out/a_run_2.nex", treetype="non-clock", burnin=0).size()
    write(rows, trees, "\\n", filename="out/sizes.txt", append=TRUE)
    summary(chain)
}
write("# a second analysis\\n", filename="out/a_run_1.log", append=TRUE)
last = mcmc(model(rate), [mnModel(filename="out/a_run_1.log", append=TRUE, printgen=1000)])
last.run(100000, verbose=0)
"""


@pytest.mark.parametrize("stop_in", [3, 4, 5])
def test_statements_between_runs_see_what_they_saw_the_first_time(stop_in, folder, monkeypatch):
    text = COUNT + 'tree ~ dnUniformTopology([taxon("a"), taxon("b"), taxon("c"), taxon("d")])' + BETWEEN
    steady, broken = folder("steady", text), folder("broken", text)
    assert steady.run("-s", "3") == 0, steady.said
    with monkeypatch.context() as patch:
        _stop_in_stage(stop_in, patch)
        assert broken.run("-s", "3") == 143
    assert broken.run("--resume") == 0, broken.said
    assert "Going on with" in broken.said and "starts again" not in broken.said
    assert broken.logs == steady.logs and broken.printed == steady.printed


def _stop_in_stage(number, patch):
    """Sends SIGTERM once the jobs of that stage have had a turn."""
    work, turn, stages = analysis.Analysis._work, Job.turn, itertools.count(1)

    def turn_and_stop(job, until, *rest):
        turn(job, job.legs[0].last - 7, *rest)
        signal.raise_signal(signal.SIGTERM)

    def counted_work(*arguments):
        if next(stages) == number:
            patch.setattr(Job, "turn", turn_and_stop)
        work(*arguments)

    patch.setattr(analysis.Analysis, "_work", counted_work)


def test_a_resumed_script_that_fails_between_runs_leaves_the_whole_log(folder, monkeypatch):
    text = SIMPLE.replace("20000", "9") + "\nx = 1\nchain.run(50)"
    steady, broken = folder("steady", text), folder("broken", text)
    with monkeypatch.context() as patch:
        _stop_in_stage(2, patch)
        assert broken.run("-s", "3") == 143
    before = broken.logs
    (broken.path / "job.Rev").write_text(text.replace("x = 1", "x = unknown"))
    assert broken.run("--resume") == 1 and broken.logs == before
    (broken.path / "job.Rev").write_text(text)
    with monkeypatch.context() as patch:  # as after kill -9, nothing is put back
        patch.setattr(Rewinder, "put_back", lambda *_: None)
        patch.setattr(analysis.Analysis, "_work", lambda *_: None)
        assert broken.run("--resume") == 0 and broken.logs != before
    assert broken.run("--resume") == steady.run("-s", "3") == 0
    assert "Going on with run(50)" in broken.said and broken.logs == steady.logs


@pytest.mark.parametrize(
    "monitor", ['mnModel(filename="out/a.log", version=TRUE)', f'mnModel(filename="{os.devnull}")']
)
def test_a_run_goes_on_after_an_upgrade(monitor, folder, monkeypatch):
    job = folder("job", f"{COUNT} mcmc(model(rate), [{monitor}]).run(50)")
    with monkeypatch.context() as patch:
        _stop_in_stage(1, patch)
        assert job.run() == 143
    monkeypatch.setattr(monitors, "__version__", "7.0")
    assert job.run("--resume") == 0
    assert "Going on with" in job.said and "a new one begins" not in job.said


def test_a_long_run_checkpoints_by_itself(rev, monkeypatch):
    monkeypatch.setattr(analysis, "LONG_SECONDS", 0)
    rev(SIMPLE.replace("20000", "100") + '; chain.initializeFromCheckpoint("out/a.log.ckp")')
    assert rev("chain").endswith("at generation 100\n")


@pytest.mark.parametrize(
    ("old", "new", "flags", "message"),
    [
        ("clamp(4)", "clamp(5)", [], "the data of 'k' differ"),
        ("20000", "30000", [], "it now calls run(30000), where it called run(20000)"),
        ("", "", ["-s", "4"], "had the seed 3"),
    ],
)
def test_a_changed_script_is_refused(old, new, flags, message, folder, signal_after):
    job = folder("job", SIMPLE)
    signal_after(2)
    job.run("-s", "3")
    before = job.logs
    (job.path / "job.Rev").write_text(SIMPLE.replace(old, new))
    assert job.run("--resume", *flags) == 1
    assert message in job.said and job.logs == before


def test_a_full_disk_is_an_error_from_which_the_run_resumes(folder, monkeypatch):
    text = SIMPLE.replace("20000", '20000, checkpointFile="a.ckp", checkpointInterval=100')
    steady, full, append = folder("steady", text), folder("full", text), logs.append_whole

    def append_until_full(file, content):
        append(file, content[: 400_000 - file.tell()])
        if file.tell() >= 400_000:
            raise OSError(28, "No space left on device")

    assert steady.run("-s", "2") == 0
    with monkeypatch.context() as patch:
        patch.setattr(logs, "append_whole", append_until_full)
        assert full.run("-s", "2") == 1
    assert "a.log': No space left on device" in full.said and "--resume" in full.said
    assert (full.path / "out/a.log").read_text().endswith("\n")
    assert full.run("--resume") == 0 and "Going on with" in full.said
    assert full.logs == steady.logs
