"""Plug-ins that misbehave, and commands that are killed."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
from fakes import churn, spec_for
from watching import is_gone, stored_fits, wait_for

import tabduel
from tabduel import InputError, TabduelError
from tabduel.models import linear
from tabduel.store.store import Store

QUICK = {"jobs": 1, "progress": False}
SCORES = ["model", "config", "fold", "status", "validation", "test", "params"]


def test_a_plug_in_competes_and_the_study_outlives_broken_ones(tmp_path):
    models = [f"plugins:{name}" for name in ("Raises", "GivesNaN", "Stump")]
    run = tabduel.compare(churn(), "churn", out=tmp_path, models=models, trials=3, **QUICK)
    trials = run.trials.set_index("model")
    assert set(trials.note["plugins:Raises"]) == {"RuntimeError: no [bold]luck</b>"}
    assert set(trials.status["plugins:GivesNaN"]) == {"failed"}
    assert trials.params["plugins:Stump"].nunique() == 3
    assert trials.test["plugins:Stump"].max() < 0.68
    assert run.verdict.sides["trees"].models == ["plugins:Stump"]
    assert "luck&lt;/b&gt;" in (tmp_path / "report.html").read_text()

    with pytest.raises(InputError, match="trust='plugins:Stump'"):
        tabduel.load(tmp_path).predict(churn())
    trusted = tabduel.load(tmp_path, trust="plugins:Stump")
    assert trusted.predict(churn()).equals(run.predict(churn()))


def test_an_edited_plug_in_predicts_only_if_it_predicts_as_before(tmp_path, monkeypatch):
    def write(inputs):
        (tmp_path / "edited.py").write_text(
            "from sklearn.linear_model import Ridge\nclass Mine(Ridge):\n"
            f"    def predict(self, x): return super().predict({inputs})\n"
        )
        sys.modules.pop("edited", None)

    monkeypatch.syspath_prepend(tmp_path)
    write("x")
    frame = churn()
    run = tabduel.compare(frame, "age", out=tmp_path / "r", models="edited:Mine", trials=1, **QUICK)
    before = run.predict(frame)
    write("x + 0")
    assert tabduel.predict(run.path, frame, trust=run.trust).equals(before)
    write("x**2")
    with pytest.raises(TabduelError, match="no longer predict"):
        tabduel.predict(run.path, frame, trust=run.trust)
    with pytest.raises(InputError, match="code of edited:Mine has changed"):
        tabduel.compare(frame, "age", out=run.path, models="edited:Mine", trials=2, **QUICK)


def test_if_every_fit_dies_the_cause_is_named(tmp_path):
    with pytest.raises(TabduelError, match="exited with status 7") as raised:
        tabduel.compare(churn(), "churn", out=tmp_path, models="plugins:Exits", time="1h", **QUICK)
    assert not isinstance(raised.value, InputError)
    assert "status 7" in (tmp_path / "trials.csv").read_text()


@pytest.mark.skipif(os.name != "posix", reason="it signals a process group")
def test_a_run_killed_twice_resumes_to_the_scores_of_one_left_alone(tmp_path):
    churn().to_csv(tmp_path / "t.csv", index=False)
    options = {"models": "lightgbm,catboost", "trials": 4}
    arguments = [sys.executable, "-m", "tabduel", "compare", "t.csv", "--target", "churn"]
    arguments += ["--out", "killed", *(f"--{name}={value}" for name, value in options.items())]
    killed = tmp_path / "killed"
    for jobs, how in ((2, signal.SIGKILL), (1, signal.SIGINT)):
        before = stored_fits(killed)
        process = subprocess.Popen(
            [*arguments, f"--jobs={jobs}"],
            cwd=tmp_path,
            env={**os.environ, "PYTHONHASHSEED": str(jobs)},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        wait_for(lambda before=before: stored_fits(killed) >= before + 3)
        workers = psutil.Process(process.pid).children(recursive=True)
        (os.kill if how == signal.SIGKILL else os.killpg)(process.pid, how)
        wait_for(lambda workers=workers: all(map(is_gone, workers)))
        assert len(workers) >= jobs
        assert "Traceback" not in process.communicate()[1]
        assert stored_fits(killed) < 40
    assert process.returncode == 1
    with Store(killed) as store:
        assert store.state.search_effort.interrupted

    resumed, alone = (
        tabduel.compare(tmp_path / "t.csv", "churn", out=tmp_path / name, **options, **QUICK)
        for name in ("killed", "alone")
    )
    assert resumed.trials[SCORES].equals(alone.trials[SCORES])
    assert not resumed.result.budget.interrupted
    assert resumed.predict(churn()).equals(alone.predict(churn()))


@pytest.mark.skipif(os.name != "posix", reason="it sends SIGKILL")
def test_a_run_killed_at_random_moments_ends_as_one_left_alone(tmp_path):
    """Each command dies at a random one of its SQL statements, often within a transaction."""
    churn().to_csv(tmp_path / "t.csv", index=False)
    killed, options = tmp_path / "killed", {"models": "linear", "trials": 3, **QUICK}
    for calls in np.random.default_rng(0).integers(1, 120, 4):
        arguments = [tmp_path / "t.csv", killed, str(calls), json.dumps(options)]
        script = Path(__file__).parents[1] / "dying.py"
        assert subprocess.run([sys.executable, script, *arguments]).returncode == -signal.SIGKILL
    resumed, alone = (
        tabduel.compare(tmp_path / "t.csv", "churn", out=out, **options)
        for out in (killed, tmp_path / "alone")
    )
    assert resumed.trials[SCORES].equals(alone.trials[SCORES])
    assert resumed.predict(churn()).equals(alone.predict(churn()))


def test_a_hang_under_trials_meets_the_fit_limit(tmp_path):
    options = {"models": "plugins:Sleeps", "trials": 1, "fit_limit": 0.1, "progress": False}
    with pytest.raises(TabduelError, match=r"ran past its time limit of 0\.1 s"):
        tabduel.compare(churn(), "churn", out=tmp_path, jobs=2, **options)


@pytest.mark.skipif(os.name != "posix", reason="it limits the size of files")
def test_a_run_that_cannot_grow_says_so_and_resumes(tmp_path):
    import resource

    churn().to_csv(tmp_path / "t.csv", index=False)
    arguments = ["compare", "t.csv", "--target=churn", "--models=linear", "--trials=8", "--out=run"]
    process = subprocess.run(
        [sys.executable, "-B", "-m", "tabduel", *arguments, "--jobs=1"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (450_000, 450_000)),
    )
    assert (process.returncode, "Traceback" in process.stderr) == (1, False)
    assert "free space" in process.stderr
    assert 0 < stored_fits(tmp_path / "run") < 40
    options = {"out": tmp_path / "run", "models": "linear", "trials": 8, **QUICK}
    trials = tabduel.compare(tmp_path / "t.csv", "churn", **options).trials
    assert trials.status.tolist() == ["ok"] * 40


def test_two_commands_cannot_write_one_run(tmp_path):
    study = spec_for("rmse")
    with (
        Store.start(tmp_path, study),
        pytest.raises(TabduelError, match="Another tabduel command"),
        Store.start(tmp_path, study),
    ):
        pass


def test_resuming_refits_damaged_models_and_prunes_what_a_kill_left(tmp_path):
    options = {"out": tmp_path, "models": "linear", "trials": 2, **QUICK}
    before = tabduel.compare(churn(), "churn", **options).predict(churn())
    files = sorted((tmp_path / "models").iterdir())
    for path in files:
        path.write_bytes(b"")
    (tmp_path / "models" / f"{'0' * 32}.npz").write_bytes(b"unwanted")
    assert tabduel.compare(churn(), "churn", **options).predict(churn()).equals(before)
    assert len(list((tmp_path / "models").iterdir())) == len(files)


def test_a_run_with_no_result_chooses_its_sample_again(tmp_path):
    frame, options = churn(6000), {"out": tmp_path, "models": "lightgbm", **QUICK}
    with pytest.raises(TabduelError, match="larger `time`"):
        tabduel.compare(frame, "churn", time=0.01, **options)
    with Store(tmp_path) as store:
        assert store.state.setup.sample == 2000
    assert len(tabduel.compare(frame, "churn", trials=1, **options).held_out) == 6000


def test_fits_of_another_revision_are_never_mixed(tmp_path, monkeypatch):
    options = {"out": tmp_path, "models": "linear", **QUICK}
    tabduel.compare(churn(), "churn", trials=1, **options)
    monkeypatch.setattr(linear, "MODEL", replace(linear.MODEL, revision=99))
    with pytest.raises(InputError, match="unlike fits"):
        tabduel.compare(churn(), "churn", trials=2, **options)
