import tabduel
from tabduel.cli import options


def report(run: options.RunFolder, costs: options.Costs = None) -> None:
    """Rebuild a run's report, summary and table of trials from its stored fits."""
    print_run(tabduel.report(run, costs=costs))


def print_run(run: "tabduel.Run") -> None:
    from rich.console import Console

    from tabduel.analysis.comparison import Comparison
    from tabduel.reporting.format import shortened
    from tabduel.reporting.terminal import print_comparison

    folder, console = shortened(run.path), Console(highlight=False)
    if isinstance(run.result, Comparison):
        print_comparison(run.result, folder, console)
    else:
        from tabduel.reporting.benchmark_outputs import print_benchmark

        print_benchmark(run.result, folder, console)
