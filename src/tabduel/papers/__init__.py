"""Each published study's protocol: its tasks, splits, curation and scores.

A paper's name is also that of its group of models, and a task's name is `suite/dataset`.
"""

from dataclasses import dataclass

from tabduel.papers.grinsztajn import scores as grinsztajn
from tabduel.papers.scoring import Scoring
from tabduel.papers.shwartz_ziv import scores as shwartz_ziv
from tabduel.papers.shwartz_ziv.datasets import SUITE


@dataclass(frozen=True)
class Paper:
    name: str
    scoring: Scoring
    search: str


GRINSZTAJN = Paper("grinsztajn", grinsztajn.SCORING, "random")
SHWARTZ_ZIV = Paper(SUITE, shwartz_ziv.SCORING, "tpe")
PAPERS = {paper.name: paper for paper in (GRINSZTAJN, SHWARTZ_ZIV)}


def suite_of(task: str) -> str:
    return task.partition("/")[0]


def dataset_of(task: str) -> str:
    """Tasks of several suites may share a dataset, and are then no independent evidence."""
    return task.partition("/")[2]
