import json

import pandas as pd
import pytest
from fakes import churn

import tabduel
from tabduel import InputError
from tabduel.store.store import Store

QUICK = {"jobs": 1, "progress": False}


def test_a_folder_of_own_tables(tmp_path):
    (data := tmp_path / "data").mkdir()
    churn(400).to_csv(data / "churn.csv", index=False)
    churn(400).drop(columns=["churn", "plan"]).dropna().to_parquet(data / "spend.parquet")
    options = {"models": "linear,xgboost", "space": "compact", "trials": 3, **QUICK}
    run = tabduel.benchmark(data_dir=data, out=tmp_path / "run", **options)

    trials = pd.read_csv(run.path / "trials.csv")
    assert set(trials.task) == {"clf_cat/churn", "reg_num/spend"}
    assert (len(trials), set(trials.status)) == (2 * 2 * 3 * 5, {"ok"})
    means = trials.groupby(["task", "model", "config"])[["validation", "test"]].mean()
    summary = json.loads((run.path / "summary.json").read_text())
    for task in summary["tasks"]:
        for model, tuned in task["tuned"].items():  # chosen after averaging over folds
            own = means.loc[task["name"], model]
            assert tuned == pytest.approx(own.test[own.validation.idxmax()])
    with Store(run.path) as store:
        kept = {key.trial for key in store.with_predictions()}
    leaders = means.validation.groupby(["task", "model"]).idxmax()
    assert kept == {(t, "as-is", m, c) for t, m, best in leaders for c in (0, best)}
    assert set(summary["across"]["models"]) == {"linear", "xgboost"}  # and no ensemble
    for suffix, start in {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF"}.items():
        assert (run.path / "figures" / f"iterations.{suffix}").read_bytes().startswith(start)
    assert tabduel.load(run.path).leaderboard.equals(run.leaderboard)

    churn(401).to_csv(data / "churn.csv", index=False)
    with pytest.raises(InputError, match="other rows or folds for clf_cat/churn"):
        tabduel.benchmark(data_dir=data, out=run.path, **options)


def test_a_narrower_command_on_a_run_says_what_else_it_holds(tmp_path):
    (data := tmp_path / "data" / "clf_num").mkdir(parents=True)
    table = churn(300).drop(columns="plan").dropna()
    for path in (data / "electricity.csv", data / "mine.csv"):
        table.to_csv(path, index=False)
    table.drop(columns="churn").to_csv(data.parent / "regression.csv", index=False)
    options = {"data_dir": data.parent, "out": tmp_path / "run", "trials": 1, **QUICK}
    run = tabduel.benchmark(suite="clf_num", models="linear", **options)
    assert set(run.trials.task) == {"clf_num/electricity", "clf_num/mine"}
    with pytest.raises(InputError, match="holds clf_num/electricity"):
        tabduel.benchmark(models="linear", skip_leaky=True, **options)

    assert (run.path / "figures" / "iterations.svg").exists()
    table.to_csv(data / "third.csv", index=False)
    tabduel.benchmark(tasks="third", models="xgboost", **options)
    caveats = json.loads((run.path / "summary.json").read_text())["caveats"]
    assert any("this run, clf_num/electricity and clf_num/mine" in each for each in caveats)
    assert not (run.path / "figures" / "iterations.svg").exists()


def test_the_shwartz_ziv_suite_chooses_and_ranks_by_least_loss(tmp_path):
    churn(300).to_csv(tmp_path / "Churn_Modelling.csv", index=False)
    churn(300, seed=1).to_csv(tmp_path / "blastchar.csv", index=False)
    options = {"models": "xgboost,svm,catboost", "trials": 3, "out": tmp_path / "run", **QUICK}
    run = tabduel.benchmark(suite="shwartz-ziv", data_dir=tmp_path, rank_ensembles=True, **options)

    summary = json.loads((run.path / "summary.json").read_text())
    means = run.trials.groupby(["task", "model", "config"])[["validation", "test"]].mean()
    assert (len(run.trials), set(run.trials.status)) == (2 * 3 * 3 * 3, {"ok"})
    assert "bagging_temperature" in run.trials.query("model == 'catboost'").params.iloc[-1]
    losses = pd.DataFrame({task["name"]: task["tuned"] for task in summary["tasks"]}).T
    for (task, model), own in means.groupby(["task", "model"]):
        assert losses.at[task, model] == pytest.approx(own.test[own.validation.idxmin()])
    blends = pd.DataFrame(summary["ensembles"]).pivot(index="task", columns="name", values="score")
    assert (blends["classical (uniform)"] - losses.mean(axis=1) < 0).all()  # log loss is convex
    losses = losses.join(blends["classical (weighted)"])
    ranks = {model: row["rank"] for model, row in summary["across"]["models"].items()}
    assert ranks == losses.rank(axis=1).mean().to_dict()
    by_task = pd.read_csv(run.path / "tasks.csv", index_col="task")
    assert by_task[losses.columns].to_numpy() == pytest.approx(losses.loc[by_task.index].to_numpy())
    with Store(run.path) as store:  # as when a pruned run has had one fold made again
        store.drop_predictions(key for key in store.with_predictions() if key.config and key.fold)
    assert len(tabduel.load(run.path).result.ensembles.scores) == 4
    assert any("shwartz-ziv/epsilon" in caveat for caveat in summary["caveats"])


def test_default_gradient_boosting_gives_the_published_accuracy(shared_data, tmp_path):
    options = {"tasks": "Diabetes130US", "models": "gradient-boosting", "trials": 1, **QUICK}
    run = tabduel.benchmark(data_dir=shared_data / "suite", out=tmp_path, **options)
    published = pd.read_csv(
        shared_data / "published" / "grinsztajn_default_scores_classification.csv"
    )
    row = published.query("dataset == 'Diabetes130US' and model == 'GradientBoostingTree'")
    assert run.trials.test.item() == pytest.approx(row.test_accuracy.item(), abs=1e-4)
