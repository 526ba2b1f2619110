"""Weights as llama.cpp's blocks. The `gguf` package writes Q8_0 and Q4_0, and only reads Q6_K."""

from __future__ import annotations

from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Kind = gguf.GGMLQuantizationType
# Q6_K has blocks of 16 groups of 16 weights. Each group has a scale, and each block one for those.
_GROUP = 16
_ROWS_AT_ONCE = 64  # small enough to stay in the CPU's cache
_TOP_LEVELS = (32.0, 31.6, 31.2, 32.4, 30.7)


def kind_for(shape: tuple[int, ...], wanted: str) -> Kind:
    """The `wanted` kind, or a finer one where a row is no whole number of its blocks."""
    kinds = (getattr(Kind, wanted), Kind.Q8_0) if len(shape) == 2 else ()
    return next((k for k in kinds if shape[1] % gguf.GGML_QUANT_SIZES[k][0] == 0), Kind.F32)


def quantise(values: NDArray[np.float32], kind: Kind) -> NDArray[Any]:
    if kind != Kind.Q6_K:
        return gguf.quantize(values, kind)
    parts = [_six_bits(values[n : n + _ROWS_AT_ONCE]) for n in range(0, len(values), _ROWS_AT_ONCE)]
    return np.concatenate(parts).reshape(len(values), -1)


def _six_bits(rows: NDArray[np.float32]) -> NDArray[np.uint8]:
    groups = np.ascontiguousarray(rows.reshape(-1, _GROUP).T)  # a column a group: fast to sum
    scales = np.ascontiguousarray(_best_scales(groups).reshape(-1, _GROUP).T)
    block_scale = (_largest(scales) / -128).astype(np.float16)
    steps = _levels(scales, block_scale.astype(np.float32), 128)
    levels = _levels(groups, (steps * block_scale).T.reshape(-1), 32)
    codes = (levels + 32).astype(np.uint8).T.reshape(-1, 2, 4, 32)
    low, high = codes & 15, codes >> 4
    fields = (
        low[:, :, :2] | low[:, :, 2:] << 4,
        high[:, :, 0] | high[:, :, 1] << 2 | high[:, :, 2] << 4 | high[:, :, 3] << 6,
        steps.T.astype(np.int8).view(np.uint8),
        block_scale.view(np.uint8),
    )
    return np.hstack([field.reshape(len(codes), -1) for field in fields])


def _best_scales(groups: NDArray[np.float32]) -> NDArray[np.float32]:
    """For each column, the scale of least squared error among a few roundings."""
    largest = _largest(groups)
    best, best_fit = np.zeros_like(largest), np.zeros_like(largest)
    for top in _TOP_LEVELS:
        levels = _levels(groups, largest / -top, 32)
        overlap = (groups * levels).sum(axis=0)
        scale = overlap / np.maximum((levels * levels).sum(axis=0), 1)
        best = np.where(scale * overlap > best_fit, scale, best)
        best_fit = np.maximum(best_fit, scale * overlap)
    return best


def _largest(columns: NDArray[Any]) -> NDArray[Any]:
    """With its sign, so that it can be given the lowest level, which has no positive twin."""
    most, least = columns.max(axis=0), columns.min(axis=0)
    largest: NDArray[Any] = np.where(most > -least, most, least)
    return largest


def _levels(columns: NDArray[Any], scales: NDArray[Any], half: int) -> NDArray[Any]:
    levels: NDArray[Any] = np.rint(columns / np.where(scales == 0, np.inf, scales))
    return levels.clip(-half, half - 1)
