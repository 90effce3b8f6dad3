"""What revlite 0.1.0 stored goes on in this version. The files in `released/` must never be made anew.

Each archive is the folder that `revlite -s 3 job.Rev` left when SIGTERM stopped it, about a third into its `run`.
"""

import json
import shutil
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest

from revlite.engine.slots import fields_of
from revlite.tables import read_log

RELEASED = Path(__file__).with_name("released")
STOPPED = ["scripted_mcmc", "scripted_mcmcmc", "scripted_stones", "unrooted_mcmc", "unrooted_stones"]
STOPPED += ["assembled_mcmcmc", "dated_mcmc", "groups_mcmcmc"]


@pytest.fixture(params=STOPPED)
def stopped(request, folder):
    job = folder(request.param, "")
    with tarfile.open(RELEASED / f"{request.param}.tar.xz") as archive:
        archive.extractall(job.path, filter="data")
    return job


def stored_jobs(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("checkpoint.json"))["jobs"]


def assert_finished(job, before):
    """The logs have kept their rows, and have gained the rest once."""
    assert before and all(job.logs[name].startswith(text) for name, text in before.items())
    assert not list(job.path.rglob(".revlite-backups/*.log*"))
    for name in (name for name in job.logs if name.suffix in (".log", ".trees")):
        assert read_log(job.path / name).values[:, 0].tolist() == list(
            range(0, 201, 10 if name.suffix == ".log" else 20)
        )
    if "stones" in job.path.name:
        assert len(read_log(job.path / "out/powers.txt").values) == 4 * 15


def test_a_stopped_script_resumes(stopped):
    before = stopped.logs
    assert stopped.run("--resume") == 0, stopped.said
    assert "Going on with run(200)" in stopped.said and "seed 3." in stopped.said
    assert_finished(stopped, before)
    if stopped.path.name.startswith("scripted"):
        assert not any(move in stopped.said for move in ("mvScale", "mvAVMVN", "mvNNI", "mvBetaSimplex"))


@pytest.mark.parametrize("stopped", STOPPED[3:], indirect=True)
def test_further_stops_change_nothing(stopped, folder, signal_after):
    """Whatever today's moves learn is in their checkpoints."""
    broken = folder("broken", "")
    shutil.copytree(stopped.path, broken.path, dirs_exist_ok=True)
    assert stopped.run("--resume", "--threads", "1") == 0, stopped.said
    for reports in (3, 5, 10**5):
        signal_after(reports)
        assert broken.run("--resume") in (0, 143), broken.said
    assert "The moves differ" not in broken.said and broken.logs == stopped.logs


def test_a_script_s_own_checkpoint_is_taken_up(stopped):
    before, script = stopped.logs, stopped.path / "job.Rev"
    ending = 'run.initializeFromCheckpoint("run.ckp")\n'
    ending += "run.run(200)" if "stones" in stopped.path.name else "run.run(rules=srMaxIteration(200))"
    script.write_text(script.read_text().partition("run.burnin")[0] + ending)
    assert stopped.run() == 0, stopped.said
    assert_finished(stopped, before)


def test_the_values_and_the_thinned_samples_are_the_stored_ones(stopped, rev):
    checkpoint = min(stopped.path.glob("*.ckp"))
    opening = (stopped.path / "job.Rev").read_text().partition("run.burnin")[0]
    rev(f'{opening} run.initializeFromCheckpoint("{(stopped.path / "run.ckp").as_posix()}")')
    job, stored = rev.workspace.variables["run"].value.jobs[0], stored_jobs(checkpoint)[0]
    for chain, saved in zip(job.wake().chains, stored["ladder"]["chains"], strict=True):
        for node in chain.model.free:
            assert [field.tolist() for field in fields_of(node.value)] == saved["values"][node.name]
    assert job.digest.names == stored["digest"]["names"]
    if "stones" not in stopped.path.name:
        assert np.array_equal(job.digest.rows[:, 0], np.arange(job.generation + 1))


def test_a_model_of_many_parts_is_known_again(rev):
    """The checkpoint is from `mcmc(whole).run(0, checkpointFile=...)`."""
    shutil.copy(RELEASED / "everything.ckp", rev.folder)
    rev((RELEASED / "everything.Rev").read_text())
    assert rev('chain = mcmc(whole); chain.initializeFromCheckpoint("everything.ckp"); chain').endswith(
        "generation 0\n"
    )
    (saved,) = stored_jobs(RELEASED / "everything.ckp")[0]["ladder"]["chains"]
    assert (
        rev.workspace.variables["chain"].value.jobs[0].chain.model.named["iid"].value.tolist()
        == saved["values"]["iid"][0]
    )
