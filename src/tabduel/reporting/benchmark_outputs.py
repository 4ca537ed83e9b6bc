"""A benchmark in words, as files, and in the terminal."""

from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from rich.console import Console

from tabduel.analysis.benchmark.across import Across
from tabduel.analysis.benchmark.result import Benchmark
from tabduel.analysis.benchmark.verdict import FEWEST_DATASETS
from tabduel.analysis.verdict import FAMILIES, Verdict
from tabduel.files import write_whole
from tabduel.papers import GRINSZTAJN
from tabduel.reporting import why_sentences
from tabduel.reporting.benchmark_charts import OPTIONAL_FIGURES, SUITES, figures
from tabduel.reporting.caveats import interruption, unevenness
from tabduel.reporting.exports import write_csv, write_figures, write_summary
from tabduel.reporting.format import counted, duration, listed, number
from tabduel.reporting.names import for_display
from tabduel.reporting.page import render, setbacks
from tabduel.reporting.sentences import contest
from tabduel.reporting.task_table import TaskTable
from tabduel.reporting.terminal import (
    FAMILY_STYLES,
    plain,
    print_answer,
    print_report_path,
    score_table,
)
from tabduel.store.records import BASELINE

SMALL_POOL = 10  # runs on a task
HEADLINES = {
    "trees": "Trees lead on these tasks",
    "networks": "Neural networks lead on these tasks",
    "tie": "Trees and networks tie on these tasks",
    "undecided": "No clear lead on these tasks",
}


def evidence(verdict: Verdict) -> str:
    if verdict.difference is None:
        return "A verdict needs a task with results from both families."
    trees, networks = (verdict.sides[family] for family in FAMILIES)
    scores = (
        f"Over {counted(sum(trees.champions.values()), 'task')}, the best trees reach a normalised "
        f"score of {trees.score:.2f} and the best networks {networks.score:.2f}."
    )
    if verdict.interval is None:
        return f"{scores} One dataset gives no interval."
    low, high, lead = (number(each, 2) for each in (*verdict.interval, verdict.difference))
    return (
        f"{scores} The trees' lead is {lead}, with a 95% interval over datasets of {low} to {high}."
    )


def _undersearched(result: Benchmark) -> list[str]:
    """The models whose search, on some task, falls short of the budget that the report states."""
    budget = result.budget
    if budget.seconds or budget.interrupted:
        return []
    tried = result.fits.groupby(["model", "task"], observed=True).config.max() + 1
    return [each.model for each in result.leaderboard if tried[each.model].min() < budget.trials]


def caveats(result: Benchmark) -> list[str]:
    def tasks_with(kind: str) -> list[str]:
        return [t.name for t in result.tasks if any(f.kind == kind for f in t.table.findings)]

    scored, borrowed = set(result.best_runs.task), result.fits[result.fits.note == BASELINE]
    lists = {
        "Leaks are known or suspected in": tasks_with("leak"),
        "Not comparable with the paper, as the copies differ from its tables:": tasks_with(
            "not-comparable"
        ),
        "No model finished on": [task.name for task in result.tasks if task.name not in scored],
        "No result at all from": sorted(
            set(result.fits.model.unique()) - set(result.best_runs.model)
        ),
        "Left out of the ensembles, for lack of a task:": sorted(
            set(result.best_runs.model) - {*result.ensembles.members, *borrowed.model}
            if len(result.ensembles.scores)
            else ()
        ),
        f"Fewer than {result.budget.trials} trials were given to": _undersearched(result),
        "These results include, from earlier commands on this run,": result.earlier,
        "No copy was at hand of": result.absent,
    }
    for suite, models in result.left_out.items():
        lists[f"Left out of the curves of {suite}, for lack of one of its tasks:"] = models
    notes = [f"{opening} {listed(names)}." for opening, names in lists.items() if names]
    if len(borrowed):
        notes.append(
            f"{counted(len(borrowed), 'fit')} of {listed(sorted(borrowed.model.unique()))} are "
            "tabduel's baselines. They were timed on other machines, and join no ensemble."
        )
        if others := sorted({task.name for task in result.tasks} - set(borrowed.task)):
            notes.append(f"No baselines match the rows, splits and trials of {listed(others)}.")
    if truncated := int(result.best_runs.truncated.sum()):
        notes.append(f"The time budget stopped {truncated:,} of the models' best runs early.")
    if result.paper is GRINSZTAJN and result.runs.groupby("task").size().median() < SMALL_POOL:
        notes.append("With so few runs a task, normalised scores show order, and not size.")
    if result.verdict.outcome == "undecided" and result.runs.dataset.nunique() < FEWEST_DATASETS:
        notes.append(f"A lead can be shown only on {FEWEST_DATASETS} or more datasets.")
    uneven = unevenness(result.budget, result.verdict, result.fits)
    return interruption(result.budget) + uneven + notes


def _across_summary(across: Across) -> dict[str, Any]:
    test, table = across.test, across.table.astype(object)
    return {
        "friedman": {"statistic": test.statistic, "p": test.p_value, "datasets": across.datasets},
        "critical_difference": test.critical_difference,
        "pairs": [{"better": a, "worse": b, "p": p} for (a, b), p in test.pairs.items()],
        "models": table.where(table.notna(), None).to_dict("index"),
    }


def benchmark_summary(result: Benchmark) -> dict[str, Any]:
    scores = result.best_runs.pivot(index="task", columns="model", values="test")
    return {
        "metric": "normalised",
        "verdict": asdict(result.verdict) | {"text": evidence(result.verdict)},
        "suites": {suite: asdict(each) for suite, each in result.suite_verdicts.items()},
        "caveats": caveats(result),
        "leaderboard": [asdict(entry) for entry in result.leaderboard],
        "ensembles": [
            {"task": row.task, "name": row.model, "score": row.test, "weights": row.weights}
            for row in result.ensembles.scores.itertuples()
        ],
        "across": result.across and _across_summary(result.across),
        "display_names": result.display_names,
        "budget": asdict(result.budget),
        "tasks": [
            {
                "name": task.name,
                "split": task.split.description,
                "findings": [asdict(finding) for finding in task.table.findings],
                "tuned": scores.loc[task.name].dropna().to_dict()
                if task.name in scores.index
                else {},
            }
            for task in result.tasks
        ],
        **why_sentences.summary(result.why, None, result.verdict.outcome),
    }


def benchmark_context(result: Benchmark) -> dict[str, Any]:
    """What the templates that the page shares with a notebook need."""
    result = for_display(result)
    return {
        "result": result,
        "headline": HEADLINES[result.verdict.outcome],
        "evidence": evidence(result.verdict),
        "contest": contest(result.budget, result.verdict),
        "caveats": caveats(result),
        "suites": SUITES,
        "figures": figures(result),
    }


def write_benchmark(folder: Path, result: Benchmark) -> None:
    if result.curves.empty:
        (folder / "curves.csv").unlink(missing_ok=True)
    else:
        write_csv(folder / "curves.csv", result.curves)
    write_csv(folder / "importance.csv", result.importance)
    write_csv(folder / "tasks.csv", TaskTable.of(result, result.ranked).to_frame())
    write_summary(folder, benchmark_summary(result))
    result = for_display(result)
    write_whole(folder / "tasks.tex", TaskTable.of(result, result.ranked).to_latex().encode())
    context = benchmark_context(result)
    write_figures(folder / "figures", context["figures"])
    for name, suffix in product(OPTIONAL_FIGURES - set(context["figures"]), ("svg", "png", "pdf")):
        (folder / "figures" / f"{name}.{suffix}").unlink(missing_ok=True)
    page = render(
        "benchmark.html",
        **context,
        models_by_task=TaskTable.of(result, result.best_runs),
        ensembles_by_task=TaskTable.of(result, result.ensembles.scores),
        setbacks=setbacks(result.fits),
    )
    write_whole(folder / "report.html", page.encode())


def print_benchmark(result: Benchmark, folder: Path, console: Console) -> None:
    result, outcome = for_display(result), result.verdict.outcome
    console.print(plain(HEADLINES[outcome], f"bold {FAMILY_STYLES.get(outcome, '')}"))
    console.print(plain(evidence(result.verdict)))
    console.print(plain(contest(result.budget, result.verdict), "dim"))
    for caveat in caveats(result):
        console.print(plain(caveat, "yellow"))
    console.print("\nNormalised test score, higher is better:", style="dim")
    table = score_table("model", "family", "default", "tuned", "trials", "compute", names=2)
    for entry in result.leaderboard:
        family = plain(entry.family, FAMILY_STYLES.get(entry.family, "dim"))
        cells = number(entry.default, 3), number(entry.tuned, 3), str(entry.trials)
        table.add_row(plain(entry.model), family, *cells, duration(entry.search_seconds))
    console.print(table)
    if result.why:
        print_answer(result.why, None, outcome, console)
    print_report_path(folder, console)
    console.print(plain(f"Tables:  {folder / 'tasks.csv'} and .tex"), soft_wrap=True)
    console.print(plain(f"Figures: {folder / 'figures'}"), soft_wrap=True)
