"""What the training rows say of each column before any training: its signal, and how fine."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tabduel.models.cells import SHRINKAGE, cell_sums, left_out_gain, quantile_cells

COARSE = 16  # cells
RESOLUTIONS = (64, 128, 256, 512, 1024)
ROWS_PER_STEP = 4
LEAST_EVIDENCE = 4  # standard errors
MOST_ROWS = 30_000


def _cell_means(cells: np.ndarray, values: np.ndarray) -> np.ndarray:
    return (cell_sums(cells, values) / (np.bincount(cells)[:, None] + SHRINKAGE))[cells]


@dataclass(frozen=True)
class Survey:
    evidence: np.ndarray  # per column, in standard errors, that it says anything of the target
    resolution: np.ndarray  # per numeric column, the steps that explain most beyond a coarse fit
    detail: np.ndarray  # the share of the remaining variance that they explain

    @classmethod
    def of(cls, numeric: np.ndarray, codes: np.ndarray, outputs: np.ndarray) -> Self:
        every = slice(None, None, len(outputs) // MOST_ROWS + 1)
        numeric, codes, outputs = numeric[every], codes[every], outputs[every]
        outputs = outputs - outputs.mean(axis=0)
        cells = [quantile_cells(column, COARSE) for column in numeric.T] + list(codes.T)
        evidence = np.array([left_out_gain(each, outputs)[1] for each in cells])

        # An additive fit by backfitting. Without the others' noise, a weak column shows too.
        residuals, effects = outputs, [np.zeros(())] * len(cells)
        for at in [*np.argsort(-evidence)[: np.count_nonzero(evidence > 2)]] * 2:
            residuals = residuals + effects[at]
            effects[at] = _cell_means(cells[at], residuals)
            residuals = residuals - effects[at]
        beside = [left_out_gain(c, residuals + e)[1] for c, e in zip(cells, effects, strict=True)]

        resolution, detail = np.zeros(numeric.shape[1], int), np.zeros(numeric.shape[1])
        for at, column in enumerate(numeric.T):
            most = min(len(column) / ROWS_PER_STEP, 16 * len(np.unique(column)))
            for steps in (each for each in RESOLUTIONS if each <= most):
                gain, sure = left_out_gain(quantile_cells(column, steps), residuals)
                if sure > LEAST_EVIDENCE and gain > detail[at]:
                    resolution[at], detail[at] = steps, gain
        return cls(np.maximum(evidence, beside), resolution, detail)
