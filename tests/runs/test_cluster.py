"""Analyses on a real dask scheduler, with two worker processes on the loopback interface."""

import subprocess
import threading
import time

import pytest

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path, python):
    """The scheduler, and its workers, which run in an empty folder of their own."""
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as local:
        start, environment = python
        options = ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command = [*start, "-m", "distributed.cli.dask_worker", local.scheduler_address, *options]
        workers = [subprocess.Popen(command, cwd=elsewhere, env=environment, stderr=subprocess.DEVNULL) for _ in "ab"]
        try:
            local.wait_for_workers(2, timeout=120)
            yield local, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert not list(elsewhere.iterdir())


def test_a_cluster_that_loses_a_worker_gives_the_local_samples(cluster, every_analysis, folder):
    local, workers = cluster
    predictive = """
        chain = mcmc(whole, [mnStochasticVariable(filename="out/a.var", printgen=50)], moves); chain.run(100)
        posteriorPredictiveSimulation(whole, "out/simulated", readStochasticVariableTrace("out/a.var")).run()
        posteriorPredictiveAnalysis(chain, "out/simulated").run(50)
    """
    here, there = (folder(name, every_analysis(100) + predictive) for name in ("here", "there"))
    assert here.run("-s", "5") == 0, here.said
    has_ended = threading.Event()

    def end_a_busy_worker():
        while not has_ended.is_set() and not all(state.processing for state in local.scheduler.workers.values()):
            time.sleep(0.002)
        workers[0].kill()

    (watcher := threading.Thread(target=end_a_busy_worker)).start()
    status, was_lost = there.run("-s", "5", "--cluster", local.scheduler_address), workers[0].poll()
    has_ended.set()
    watcher.join()
    assert status == 0, there.said
    assert was_lost and there.logs == here.logs
