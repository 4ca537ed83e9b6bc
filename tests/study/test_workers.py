import sys
from contextlib import closing
from dataclasses import replace

from fakes import TASK, job

from tabduel.study import resources
from tabduel.study.workers.local import Processes


def test_a_fit_that_sleeps_past_its_limit_is_stopped_and_the_next_one_runs():
    with closing(Processes(1)) as workers:
        workers.submit(replace(job("plugins:Sleeps"), limit=0.1), TASK)
        (stopped,) = workers.collect(timeout=120)
        workers.submit(job("linear"), TASK)
        (after,) = workers.collect(timeout=120)
        workers.submit(job("plugins:Sleeps"), TASK)
        (abandoned,) = workers.abandon()
    assert (stopped.status, after.status, abandoned.status) == ("failed", "ok", "skipped")
    assert stopped.note == "it ran past its time limit of 0.1 s and was stopped"


def test_a_worker_that_started_early_finds_a_plug_in_beside_the_users_files(tmp_path, monkeypatch):
    source = "from sklearn.dummy import DummyClassifier\nclass Prior(DummyClassifier): pass\n"
    (tmp_path / "beside.py").write_text(source)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    with closing(Processes(1)) as workers:
        workers.start()
        workers.submit(job("beside:Prior"), TASK)
        (fit,) = workers.collect(timeout=120)
        older = job("beside:Prior")
        (tmp_path / "beside.py").write_text(f"{source}# as on a machine with another copy\n")
        workers.submit(older, TASK)
        (refused,) = workers.collect(timeout=120)
    assert (fit.status, fit.note) == ("ok", "")
    assert "another version of the estimator's file" in refused.note


def test_workers_are_bounded_by_memory_unless_their_number_is_given(monkeypatch):
    monkeypatch.setattr(resources.loky, "cpu_count", lambda **_: 64)
    monkeypatch.setattr(resources, "free_memory", lambda: 8 * 2**30)
    with resources.open_resources(resources.ResourceOptions(trials=1)) as opened:
        assert opened.workers.size == 10
        assert opened.for_table(cells=30_000_000).budget.workers == opened.workers.size == 2
        assert opened.for_table(cells=10**9).workers.size == 1
    with resources.open_resources(resources.ResourceOptions(trials=1, jobs=20)) as opened:
        assert opened.for_table(cells=10**9).workers.size == 20
