"""The short version of a comparison. Users' text goes in as `Text`, so it is never markup."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tabduel.analysis.comparison import ALL, Comparison
from tabduel.analysis.importance import Importance
from tabduel.analysis.why.answer import Answer
from tabduel.errors import printable
from tabduel.metrics import Metric
from tabduel.reporting import decision_sentences, quality, sentences
from tabduel.reporting import why_sentences as why
from tabduel.reporting.caveats import caveats
from tabduel.reporting.explain_outputs import SHOWN, trust_in_masks
from tabduel.reporting.format import duration, number, to_type
from tabduel.reporting.glossary import direction, meaning
from tabduel.reporting.names import Result, for_display

FAMILY_STYLES = {"trees": "green", "networks": "magenta", "foundation": "blue"}


def plain(text: object, style: str = "") -> Text:
    return Text(printable(text), style)


def _titled(title: str, sentence: str) -> Text:
    return Text.assemble((title, "bold"), " ", plain(sentence))


def score_table(*headers: str, names: int = 1) -> Table:
    """A table whose first `names` columns hold words and the rest figures."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for position, header in enumerate(headers):
        table.add_column(
            plain(header), justify="left" if position < names else "right", overflow="fold"
        )
    return table


def _leaderboard(result: Comparison) -> Table:
    table = score_table(
        "model", "family", "default", "tuned", "ensembled", "trials", "fit", names=2
    )
    for entry in result.leaderboard:
        scores = map(number, (entry.default, entry.tuned, entry.ensembled))
        family = plain(entry.family, FAMILY_STYLES.get(entry.family, "dim"))
        table.add_row(
            plain(entry.model), family, *scores, str(entry.trials), duration(entry.fit_seconds)
        )
    for name, ensemble in reversed(result.ensembles.items()):
        label, style = ("ensemble", "bold") if name == ALL else (name, FAMILY_STYLES.get(name, ""))
        table.add_row(label, "", "", "", number(ensemble.score), style=style)
    table.add_row("constant guess", "", number(result.constant[result.metric.name]), style="dim")
    return table


def print_answer(answer: Answer, metric: Metric | None, outcome: str, console: Console) -> None:
    console.print(plain(f"Why: {why.headline(answer, outcome)}", "bold"))
    if note := why.sample_note(answer):
        console.print(plain(note, "yellow"))
    for name, title in why.TITLES.items():
        console.print(_titled(title, why.probe_sentence(answer, name, metric)))
    for tip in why.advice(answer):
        console.print(plain(tip, "cyan"), soft_wrap=True)  # it may hold an option to copy
    console.print(plain(why.method(answer), "dim"), end="\n\n")


def print_report_path(folder: Path, console: Console) -> None:
    console.print(plain(f"Report:  {folder / 'report.html'}"), soft_wrap=True)


def print_why(result: Result, folder: Path, console: Console) -> None:
    """The probes' answer, without the rest of the run."""
    result = for_display(result)
    if result.why:
        metric = result.metric if isinstance(result, Comparison) else None
        print_answer(result.why, metric, result.verdict.outcome, console)
    else:
        console.print(plain(why.WITHOUT_SKILL[None]))
    print_report_path(folder, console)


def _print_importance(importance: Importance, metric: Metric, console: Console) -> None:
    costs = importance.table.pivot(index="column", columns="model", values="importance")
    models = importance.table.model.unique()
    table = score_table("column", *models)
    for name in importance.ranked()[:SHOWN]:
        table.add_row(plain(name), *(number(cost, 2) for cost in costs.loc[name, models]))
    console.print(f"Cost in {metric.label} of shuffling a column:", style="dim")
    console.print(table)
    if sentence := trust_in_masks(importance):
        console.print(plain(sentence), end="\n\n")


def print_explanation(result: Comparison, folder: Path, console: Console) -> None:
    """The columns' importance, without the rest of the run."""
    result = for_display(result)
    if result.importance:
        _print_importance(result.importance, result.metric, console)
    print_report_path(folder, console)


def _print_findings(result: Comparison, console: Console) -> None:
    for finding in sorted(result.task.table.findings, key=lambda each: each.undermines):
        if finding.undermines:
            console.print(plain(f"Check first: {finding.message}", "bold red"))
        else:
            console.print(plain(finding.message, "dim"))
        if finding.undermines and finding.option:
            console.print(plain(f"  Run again with {finding.option}", "red"), soft_wrap=True)


def _print_headline(result: Comparison, console: Console) -> None:
    style = FAMILY_STYLES.get(result.verdict.outcome, "")
    console.print(plain(sentences.headline(result), f"bold {style}"))


def _print_titled(said: dict[str, str], console: Console) -> None:
    for title, sentence in said.items():
        console.print(_titled(f"{title}:", sentence))


def _print_model(result: Comparison, console: Console) -> None:
    _print_titled(sentences.on_the_model(result), console)
    for consequence in quality.beside_headline(result):
        console.print(plain(quality.expect_worse(consequence), "bold red"))
    for measure in quality.everyday_measures(result):
        console.print(plain(measure))


def print_decision(result: Comparison, console: Console) -> None:
    """A few lines, for a notebook cell that assigns its run and so would show nothing."""
    result = for_display(result)
    _print_findings(result, console)
    _print_headline(result, console)
    console.print(plain(sentences.gist(result)))
    _print_model(result, console)


def print_comparison(result: Comparison, folder: Path, console: Console) -> None:
    result = for_display(result)
    _print_findings(result, console)
    console.print()
    _print_headline(result, console)
    console.print(plain(sentences.evidence(result)))
    _print_titled(sentences.on_the_duel(result), console)
    console.print(plain(sentences.contest(result.budget, result.verdict), "dim"))
    for caveat in caveats(result):
        console.print(plain(caveat, "yellow"))
    console.print()
    _print_model(result, console)
    if gains := decision_sentences.gains(result):
        console.print(plain(gains))
    console.print(f"\nTest {result.metric.label}, {direction(result.metric)}.", style="dim")
    console.print(plain(meaning(result.metric), "dim"))
    console.print(_leaderboard(result))
    if result.why:
        print_answer(result.why, result.metric, result.verdict.outcome, console)
    if result.importance:
        _print_importance(result.importance, result.metric, console)
    print_report_path(folder, console)
    usage = f"tabduel predict {to_type(folder)} NEW_ROWS --out predictions.csv"
    console.print(plain(f"Predict: {usage}"), soft_wrap=True)
    usage = f"tabduel export {to_type(folder)} --out model.tabduel"
    console.print(plain(f"Ship:    {usage}"), soft_wrap=True)
