"""What a run records besides its spec, its tasks and its fits."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from tabduel.decisions.costs import Costs
from tabduel.store.records import Candidate

DEFAULT_MARGIN = 0.01
ENSEMBLE = "ensemble"  # the blend across all families, which `predict` uses by default

Params = dict[str, Any]
Weights = dict[Candidate, float]


@dataclass(frozen=True)
class Effort:
    """What has been asked and spent, over all the commands that share a budget."""

    seconds: float | None = None  # the largest time budget
    trials: int | None = None  # the largest trial budget
    workers: int = 0  # of the latest command
    spent: float = 0.0  # wall-clock seconds
    interrupted: bool = False


@dataclass(frozen=True)
class RefitRule:
    """How a member's refit on all rows counts in the model handed back."""

    share: float = 0.8  # of the member's weight; the folds' fits share the rest
    slack: float = 0.05  # the share by which a refit's loss may exceed its fold's
    judged_on_test: bool = False  # which of that fold's rows give those losses


@dataclass(frozen=True)
class Setup:
    """The choices that a comparison begins with, and keeps whatever comes later."""

    sample: int | None = None  # the rows used, if the budget did not allow all
    portfolio: tuple[tuple[str, Params], ...] = ()
    refits: RefitRule = RefitRule()
    folds: int = 0  # that it began with; 0 for the split's own
    contestant_size: int = 5  # the most configurations that a family's contestant blends
    most_bagged: int | None = 12  # folds' fits that refitted members share, by their weights
    calibrated: bool = True  # a blend's probabilities are scaled by a temperature


class Member(NamedTuple):
    candidate: Candidate
    weight: float


@dataclass(frozen=True)
class Recipe:
    """What a comparison hands back, by the name that `--model` takes."""

    blends: dict[str, tuple[Member, ...]]

    @classmethod
    def of(cls, blends: dict[str, Weights]) -> Self:
        return cls({name: tuple(map(Member._make, each.items())) for name, each in blends.items()})

    def weights(self, name: str = ENSEMBLE) -> Weights:
        return dict(self.blends.get(name, ()))

    def best(self, model: str) -> Candidate | None:
        """A model's best configuration, if it was saved."""
        return next(iter(self.weights(model)), None)

    @property
    def candidates(self) -> set[Candidate]:
        return {member.candidate for each in self.blends.values() for member in each}


@dataclass(frozen=True)
class ProbeDesign:
    """The probes on one task."""

    rankings: list[list[str]]  # per fold, the columns from most to least important
    most_rows: int | None  # of each fold's training rows
    likeliest_label: bool  # smoothing gives a row its likeliest class, rather than drawing one
    levels: dict[str, list[tuple[int | float, str]]]  # per probe, each level and its view
    skipped: dict[str, str]  # the reason, for each probe that does not apply


@dataclass(frozen=True)
class Surfaces:
    """Each model's predictions across a grid of two columns."""

    columns: list[str]
    grid: list[list[float | str]]  # per column: numbers, or levels or dates as text
    label: int | None  # the class whose probability is drawn
    values: dict[str, list[list[float]]]


@dataclass(frozen=True)
class ProbePlan:
    """What `why` has set out to fit."""

    tasks: dict[str, ProbeDesign] = field(default_factory=dict)
    models: list[str] = field(default_factory=list)
    basis: list[str] = field(default_factory=list)  # the search's leaders, when it last ran
    first: dict[str, list[Params]] = field(default_factory=dict)  # per model and fold
    trials: dict[str, int] = field(default_factory=dict)  # per model
    surfaces: Surfaces | None = None


@dataclass(frozen=True)
class Attention:
    """TabNet's own account of the columns."""

    model: str
    shares: list[float]
    masks: list[list[float]]  # steps × columns
    rows: list[list[float]]  # shares for the first rows that the user asked about


@dataclass(frozen=True)
class Explanation:
    """What `explain` measured."""

    recipe: Recipe  # an extended run has another
    columns: list[str]
    increases: dict[str, list[list[float]]]  # in loss: per model, folds × columns
    tabnet: Attention | None


@dataclass(frozen=True)
class State:
    """As a new run begins. Each field is stored by itself."""

    search_effort: Effort = Effort()  # of `compare` or `benchmark`
    probe_effort: Effort = Effort()
    probes: ProbePlan | None = None
    display_names: dict[str, str] = field(default_factory=dict)  # of the models that have one
    # A comparison's.
    setup: Setup = Setup()
    folds: int = 0  # in use; 0 for the split's own
    margin: float = DEFAULT_MARGIN
    costs: Costs | None = None
    recipe: Recipe | None = None  # None until the search has ended
    explanation: Explanation | None = None
    # A benchmark's.
    absent: tuple[str, ...] = ()  # the catalogue's tasks that the data folder lacked
    earlier: tuple[str, ...] = ()  # the tasks that the latest command did not name
    rank_ensembles: bool = False  # beside the models, as the latest command asked
