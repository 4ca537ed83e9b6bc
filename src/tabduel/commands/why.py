"""`why`: the paper's three experiments, on a run's table or tasks."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tabduel.commands.report import write_outputs
from tabduel.models.registry import get_models
from tabduel.parameters import documented, options_from
from tabduel.run import Run, run_class
from tabduel.store.store import Store
from tabduel.study.budget import DEFAULT_FIT_LIMIT
from tabduel.study.probing import probe
from tabduel.study.resources import ResourceOptions, open_resources


@documented(models="The models to probe. By default each family's champion.")
def why(
    run: str | Path,
    *,
    time: str | float | None = None,
    trials: int | None = None,
    models: str | Iterable[object] | None = None,
    trust: str | Iterable[str] = (),
    jobs: int | None = None,
    device: str = "cpu",
    cluster: Any = None,
    fit_limit: str | float = DEFAULT_FIT_LIMIT,
    progress: bool = True,
    started: float | None = None,
) -> Run:
    """Probe a run, and add the answer to its report. Calling again resumes or extends.

    On a comparison, `time` refits each family's champion as it is, and `trials` also retunes it.
    On a benchmark, both buy a search at every level.

    Examples
    --------
    >>> tabduel.why("runs/churn", time="2m").answer.properties
    """
    options = options_from(ResourceOptions, locals())
    with Store.resume(run) as store, open_resources(options) as resources:
        probe(store, get_models(models) if models else None, trust, resources)
        return run_class(store)(store.folder, write_outputs(store), trust)
