"""Run `compare` with the default line-up, then `predict`, and check what they give."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import tabduel


def customers(rows: int, seed: int) -> pd.DataFrame:
    """Numbers, categories, dates and missing values. `spend` and `plan` nearly decide `churn`."""
    random = np.random.default_rng(seed)
    spend = random.normal(size=rows).round(3)
    plan = random.choice(["basic", "plus", "team"], rows)
    risk = spend + (plan == "basic") + random.normal(scale=0.4, size=rows)
    return pd.DataFrame(
        {
            "spend": spend,
            "plan": plan,
            "age": np.where(random.random(rows) < 0.1, np.nan, random.integers(18, 80, rows)),
            "joined": np.datetime64("2020-01-01") + random.integers(1500, size=rows),
            "churn": np.where(risk > 0.3, "yes", "no"),
        }
    )


def command(*arguments: str | Path) -> None:
    subprocess.run([Path(sys.executable).with_name("tabduel"), *arguments], check=True)


def main(folder: Path) -> None:
    train, new, run, out = (folder / name for name in ("train.csv", "new.csv", "run", "out.csv"))
    customers(300, seed=0).to_csv(train, index=False)
    later = customers(200, seed=1)
    later.drop(columns="churn").to_csv(new, index=False)

    command("--help")
    command("compare", train, "--target", "churn", "--trials", "1", "--out", run)
    command("predict", run, new, "--out", out)

    failed = tabduel.load(run).trials.query("status == 'failed'")  # `compare` carries on past them
    assert failed.empty, failed[["model", "note"]].to_string()
    assert "<svg" in (run / "report.html").read_text(encoding="utf-8")
    accuracy = ((pd.read_csv(out).p_yes > 0.5) == (later.churn == "yes")).mean()
    assert accuracy > 0.8, f"accuracy on new rows is {accuracy:.2f}; the true rule gets about 0.9"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
