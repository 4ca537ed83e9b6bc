"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import distributed
import psutil
import pytest
from fakes import TASK, churn, job
from watching import is_gone, stored_fits, wait_for

import tabduel
from tabduel import InputError, TabduelError
from tabduel.study.workers.cluster import Cluster

SCORES = ["model", "config", "fold", "status", "validation", "test", "params"]
OPTIONS = {"models": "linear,lightgbm", "trials": 4, "progress": False}


class Dask:
    """Its processes work in a folder of their own, and know nothing of the run's."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self.start("scheduler", "--port=0", "--scheduler-file=at.json")
        wait_for(self._read_address)

    def _read_address(self):
        with suppress(FileNotFoundError, ValueError):
            self.address = json.loads((self.folder / "at.json").read_text())["address"]
            return True

    def start(self, *arguments):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        process = psutil.Popen(
            [sys.executable, "-m", "dask", *arguments, *local],
            cwd=self.folder,
            env={
                **os.environ,
                "PYTHONPATH": str(Path(__file__).parents[1]),
                "CUDA_VISIBLE_DEVICES": "",
            },
            stderr=subprocess.DEVNULL,
        )
        self.processes.append(process)
        return process

    def worker(self):
        return self.start("worker", self.address, "--nthreads=1", "--memory-limit=0")

    def kill(self, process):
        with suppress(psutil.NoSuchProcess):
            for each in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()


@pytest.fixture
def dask(tmp_path_factory):
    cluster = Dask(tmp_path_factory.mktemp("cluster"))
    yield cluster
    for process in cluster.processes:
        cluster.kill(process)


def test_scores_equal_a_local_run_while_workers_join_and_die(dask, tmp_path):
    first = dask.worker()
    with ThreadPoolExecutor() as pool, distributed.Client(dask.address) as client:
        arguments = {"out": tmp_path / "far", "cluster": dask.address, **OPTIONS}
        running = pool.submit(tabduel.compare, churn(), "churn", **arguments)
        wait_for(lambda: running.done() or stored_fits(tmp_path / "far") >= 3)
        dask.kill(first)  # the only holder of the table
        assert stored_fits(tmp_path / "far") < 40
        dask.worker(), dask.worker()
        far = running.result(timeout=300)
        here = tabduel.compare(churn(), "churn", out=tmp_path / "here", jobs=1, **OPTIONS)
        assert far.trials[SCORES].equals(here.trials[SCORES])
        assert set(far.trials.status) == {"ok"}
        assert far.predict(churn()).equals(here.predict(churn()))

        # Another table under the same name, through a client, beside a model that crashes.
        options = {**OPTIONS, "models": "linear,plugins:Crashes", "trials": 1}
        other = churn(seed=1)
        far = tabduel.compare(other, "churn", out=tmp_path / "far2", cluster=client, **options)
        here = tabduel.compare(other, "churn", out=tmp_path / "here2", jobs=2, **options)
        assert far.trials[[*SCORES, "note"]].equals(here.trials[[*SCORES, "note"]])
        assert "its process was ended by SIGSEGV" in set(far.trials.note)
        assert len(client.nthreads()) == 2


def test_a_lost_scheduler_is_named_and_costs_no_finished_fit(dask, tmp_path):
    dask.worker()
    with ThreadPoolExecutor() as pool:
        arguments = {**OPTIONS, "trials": 100, "out": tmp_path, "cluster": dask.address}
        running = pool.submit(tabduel.compare, churn(), "churn", **arguments)
        wait_for(lambda: running.done() or stored_fits(tmp_path) >= 10)
        dask.kill(dask.scheduler)
        with pytest.raises(TabduelError, match="Lost the Dask scheduler at tcp://"):
            running.result(timeout=300)
    trials = tabduel.load(tmp_path).trials
    assert len(trials) >= 10
    assert set(trials.status) == {"ok"}


def test_a_result_lost_with_its_worker_is_made_again_and_an_orphan_is_ended(dask):
    first = dask.worker()
    with distributed.Client(dask.address) as client:
        client.wait_for_workers(1)
        with pytest.raises(InputError, match=r"On the worker .* finds no GPU"):
            Cluster(client, "cuda")
        cluster = Cluster(client)
        cluster.submit(job("linear"), TASK)
        (future,) = cluster._jobs
        wait_for(future.done)
        dask.kill(first)
        wait_for(lambda: future.status != "finished")
        assert (cluster.collect(0.1), cluster.running) == ([], 1)
        second, fits = dask.worker(), []
        wait_for(lambda: fits.extend(cluster.collect(0.1)) or fits)
        assert [fit.status for fit in fits] == ["ok"]

        (fitter,) = (p for p in second.children(True) if "LokyProcess" in " ".join(p.cmdline()))
        cluster.submit(job("plugins:Sleeps"), TASK)
        wait_for(lambda: any(client.call_stack().values()))
    wait_for(lambda: is_gone(fitter))


def test_options_that_cannot_work(tmp_path):
    with pytest.raises(InputError, match="leave out `jobs`"):
        tabduel.compare(churn(), "churn", out=tmp_path, cluster="tcp://127.0.0.1:1", jobs=2)
    with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
        tabduel.compare(churn(), "churn", out=tmp_path, cluster="carrier-pigeon://loft")
