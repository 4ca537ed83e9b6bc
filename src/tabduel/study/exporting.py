"""Choose what goes into a model file: no member that holds rows and, if compact, few members."""

import timeit
from pathlib import Path

import numpy as np

from tabduel.analysis.compact import fewest_members, held_out_losses
from tabduel.analysis.ensemble import final_weights
from tabduel.analysis.recipe import fit_weights, sound_refits
from tabduel.files import write_whole
from tabduel.fitted import file
from tabduel.fitted.member import require_trust
from tabduel.fitted.model import FittedModel
from tabduel.models.registry import get_model, is_plugin
from tabduel.reporting.exported import Export
from tabduel.store.records import Candidate
from tabduel.store.state import ENSEMBLE, Weights
from tabduel.study.shipping import SavedModels

HEAVY_BYTES = 4 * 2**20  # a compact model takes a member this large only if it must


def export_model(saved: SavedModels, path: Path, name: str | None, compact: bool) -> Export:
    board, name = saved.board, name or ENSEMBLE
    whole = saved.weights(name)
    require_trust({each.model for each in whole}, saved.trust)
    weights, pool = whole, _pool(saved, name)
    if pool and whole.keys() - pool:
        weights = final_weights(board, pool)
    if compact:
        pool = pool or sorted(whole)
        # A member without a refit brings the fits of all its folds.
        light = sound_refits(board).intersection(pool)
        heavy = [e for e in pool if e not in light or _compact_bytes(saved, e) > HEAVY_BYTES]
        weights = fewest_members(board, weights, [e for e in pool if e not in heavy], heavy)
    model = saved.blend(name, weights, refits_only=compact)
    write_whole(path, content := file.to_bytes(model))
    losses = [float(held_out_losses(board, each)[0]) for each in (weights, whole)]
    return Export(
        path=path,
        size=len(content),
        weights={str(each): weight for each, weight in weights.items()},
        fits=len(model.members),
        loss_ratio=losses[0] / losses[1] if losses[1] else 1.0,
        metric=board.metric,
        row_seconds=(_row_seconds(model), _row_seconds(saved.model(name))) if compact else None,
        left_out=_keeping_rows(whole) if pool and whole.keys() - pool else [],
        holding_rows=_keeping_rows(weights),
    )


def _keeping_rows(weights: Weights) -> list[str]:
    return sorted({each.model for each in weights if get_model(each.model).keeps_rows})


def _pool(saved: SavedModels, name: str) -> list[Candidate]:
    """What the file may draw on. A plug-in stays only where it is a member already."""
    members = saved.weights(name)
    others = saved.recipe.candidates if name == ENSEMBLE else members
    return sorted(
        each
        for each in others
        if (each in members if is_plugin(each.model) else not get_model(each.model).keeps_rows)
    )


def _compact_bytes(saved: SavedModels, candidate: Candidate) -> int:
    fits = fit_weights(saved.board, {candidate: 1.0}, refits_only=True)
    return sum(len(saved.store.saved_model(key)) for key in fits)


def _row_seconds(model: FittedModel) -> float:
    row = file.made_up_rows(model, 1)
    return float(np.median(timeit.repeat(lambda: model.predict_typed(row), number=1, repeat=9)))
