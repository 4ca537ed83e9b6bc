"""Repeat a fit over variants and seeds, and print its figures. Run with OMP_NUM_THREADS=1."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from scipy import stats

Figures = dict[str, float]
Fit = Callable[[str, int, argparse.Namespace], Figures]  # of a variant, a seed and the options


def parsed(variants: list[str], seeds: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", nargs="+", choices=variants, default=variants)
    parser.add_argument("--data", type=Path, default=Path(), help="the folder of raw tables")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--log", type=Path, help="a JSON file of finished fits, to resume from")
    parser.add_argument("--device", default="cpu")
    return parser.parse_args()


def run(fit: Fit, variants: list[str], seeds: int) -> None:
    options = parsed(variants, seeds)
    log = options.log
    done = json.loads(log.read_text()) if log and log.exists() else {}
    for name in options.only:
        keys = [f"{fit.__name__}/{name}/{seed}" for seed in range(options.seeds)]
        for seed, key in enumerate(keys):
            if key not in done:
                done[key] = fit(name, seed, options)
            if log:
                log.write_text(json.dumps(done, indent=1, default=float))
        figures = pd.DataFrame([done[key] for key in keys])
        margin = figures.sem() * stats.t.ppf(0.975, len(keys) - 1)
        summary = pd.DataFrame({"mean": figures.mean(), "± 95%": margin}).T.dropna()
        print(f"\n{name}, by seed\n{pd.concat([figures, summary]).round(4)}", flush=True)
