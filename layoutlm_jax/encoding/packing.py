"""Windows packed side by side into rows of a fixed length."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from layoutlm_jax.encoding.layout_features import COLUMNS
from layoutlm_jax.encoding.windows import Window


class Inputs(NamedTuple):
    """The model's arguments. Segment 0 is padding; positions restart with each window."""

    input_ids: Int[np.ndarray, "rows tokens"]
    bbox: Int[np.ndarray, "rows tokens 4"]
    segment_ids: Int[np.ndarray, "rows tokens"]
    position_ids: Int[np.ndarray, "rows tokens"]
    features: Int[np.ndarray, "rows tokens columns"]

    def needed_length(self, lengths: int) -> int:
        """The shortest of this many evenly spaced lengths that leaves out only padding."""
        whole = self.segment_ids.shape[-1]
        step, used = -(-whole // lengths), int(np.count_nonzero(self.segment_ids, axis=-1).max())
        return min(whole, step * max(1, -(-used // step)))

    def cut(self, length: int) -> "Inputs":
        tokens = (slice(None),) * (self.input_ids.ndim - 1) + (slice(length),)
        return Inputs(*(array[tokens] for array in self))


def half_with(wanted: Bool[np.ndarray, "... tokens"]) -> Int[np.ndarray, "... slots"] | None:
    """Half of each row's positions, among them all that are wanted. None if those are too many.

    Amounts and dates have many pieces, so often under half of a row's tokens start a word.
    """
    half = wanted.shape[-1] // 2
    if wanted.sum(axis=-1).max() > half:
        return None
    return np.argsort(~wanted, axis=-1, kind="stable")[..., :half].astype(np.int32)


class Packing:
    """Where each window goes: longest first, into the fullest row that has room.

    The number of rows is a multiple of `multiple`, and never 0.
    """

    def __init__(self, windows: Sequence[Window], length: int, multiple: int = 1) -> None:
        self.windows = windows
        self.places: list[tuple[int, slice]] = [(0, slice(0))] * len(windows)
        sizes = [len(window.tokens) for window in windows]
        used = np.zeros(len(windows), int)
        for index in sorted(range(len(windows)), key=lambda index: -sizes[index]):
            row = int(np.argmax(np.where(used + sizes[index] <= length, used, -1)))
            self.places[index] = row, slice(used[row], used[row] + sizes[index])
            used[row] += sizes[index]
        self.shape = (-(-max(1, int(np.count_nonzero(used))) // multiple) * multiple, length)

    def inputs(self) -> Inputs:
        windows = self.windows
        return Inputs(
            self.spread([window.tokens for window in windows]),
            self.spread([window.boxes for window in windows], trailing=(4,)),
            self.spread(range(1, len(windows) + 1)),
            self.spread([np.arange(len(window.tokens)) for window in windows]),
            self.spread([window.features for window in windows], trailing=(COLUMNS,)),
        )

    def first_tokens(self) -> tuple[Int[np.ndarray, "rows slots"], tuple[np.ndarray, np.ndarray]]:
        """Where each row's windows start, and each window's row and slot in that array."""
        rows = np.array([row for row, _ in self.places], int)
        slots = np.array(
            [np.count_nonzero(rows[:index] == row) for index, row in enumerate(rows)], int
        )
        # Few widths, since each is compiled.
        at = np.zeros((self.shape[0], 16 * (slots.max(initial=0) // 16 + 1)), np.int32)
        at[rows, slots] = [tokens.start for _, tokens in self.places]
        return at, (rows, slots)

    def spread(
        self,
        values: Sequence[np.ndarray | int],
        padding: float = 0,
        trailing: tuple[int, ...] = (),
    ) -> np.ndarray:
        """Lays out one value a token, given window by window, as rows of the padding's type."""
        rows = np.full(self.shape + trailing, padding, "f4" if isinstance(padding, float) else "i4")
        for place, value in zip(self.places, values, strict=True):
            rows[place] = value
        return rows
