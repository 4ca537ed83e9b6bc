"""The 59 tasks of the final benchmark. Sizes and ids are those of the authors' OpenML uploads."""

import csv
from dataclasses import dataclass
from functools import cache
from importlib import resources

SUITES = {
    "clf_num": "Classification, numerical columns",
    "clf_cat": "Classification, with categorical columns",
    "reg_num": "Regression, numerical columns",
    "reg_cat": "Regression, with categorical columns",
}
TRAINING_ROWS = {"medium": 10_000, "large": 50_000}

_IN_TIME = "its rows follow each other in time, yet are split at random"
# As reported by the authors of TabArena, TabReD and TabR.
LEAKS = {
    "eye_movements": "related rows fall on both sides of a split",
    "compas-two-years": "duplicate rows fall on both sides of a split",
    "SGEMM_GPU_kernel_performance": "repeated timings of the target are among its features",
    "Brazilian_houses": "the target is a sum of some of its features",
    "visualizing_soil": "its features give the target away",
    "medical_charges": "its features would not be known at prediction time",
    "electricity": _IN_TIME,
    "delays_zurich_transport": _IN_TIME,
    "Bike_Sharing_Demand": _IN_TIME,
    "particulate-matter-ukair-2017": _IN_TIME,
    "sulfur": _IN_TIME,
    "nyc-taxi-green-dec-2016": _IN_TIME,
}
DOUBTS = {
    "seattlecrime6": "its target is arbitrary",
    "road-safety": "its target is arbitrary",
    "topo_2_1": "its origin is doubtful",
    "yprop_4_1": "its origin is doubtful",
    "jannis": "it was derived from images",
    "MagicTelescope": "it was derived from images",
}


@dataclass(frozen=True)
class Listing:
    suite: str
    dataset: str
    openml_id: int
    rows: int
    features: int
    categorical: tuple[str, ...]  # ("*",) stands for every column

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.dataset}"

    def has_size(self, size: str) -> bool:
        return size == "medium" or self.rows > TRAINING_ROWS[size]


@cache
def catalogue() -> dict[str, Listing]:
    text = resources.files(__package__).joinpath("catalogue.csv").read_text("utf-8")
    listings = (
        Listing(suite, name, int(id_), int(rows), int(width), tuple(filter(None, coded.split("|"))))
        for suite, name, id_, rows, width, coded in list(csv.reader(text.splitlines()))[1:]
    )
    return {listing.name: listing for listing in listings}
