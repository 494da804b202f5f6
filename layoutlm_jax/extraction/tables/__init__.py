"""Line items with no training: by the words of a table's header, its alignment and its sums."""

from layoutlm_jax.extraction.tables.kinds import KINDS, Table
from layoutlm_jax.extraction.tables.learning import learn
from layoutlm_jax.extraction.tables.reading import find_rows

__all__ = ["KINDS", "Table", "find_rows", "learn"]
