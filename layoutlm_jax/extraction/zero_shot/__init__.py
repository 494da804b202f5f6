"""Fields with no training, or from a few examples: a choice among typed candidates."""

import dataclasses

from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.zero_shot import queries, saved
from layoutlm_jax.extraction.zero_shot.extractor import RankingExtractor
from layoutlm_jax.extraction.zero_shot.presets import PRESETS
from layoutlm_jax.extraction.zero_shot.ranker import Ranker
from layoutlm_jax.extraction.zero_shot.saved import is_saved
from layoutlm_jax.files import PathLike
from layoutlm_jax.inference.schema import Schema

__all__ = ["by_name", "is_saved", "load"]

# Weights that were set by judgement are too sure of themselves.
CALIBRATION = (0.7, -0.2)


def by_name(fields: str, *, date_order: str = "", negative_mark: str = "") -> FileExtractor:
    """`fields` is a preset such as "invoice", names such as "due date:date,customer", or both."""
    asked = queries.parse(fields)
    names = [name.strip().lower() for name in fields.split(",")]
    presets = [PRESETS[name] for name in names if name in PRESETS]
    schema = Schema(
        amounts=tuple(query.label for query in asked if query.shape == "amount"),
        dates=tuple(query.label for query in asked if query.shape == "date"),
        once=tuple(query.label for query in asked),
        required=tuple(label for preset in presets for label in preset.required.split()),
        checks=tuple(check for preset in presets for check in preset.checks),
        date_order=date_order,
        negative_mark=negative_mark,
        calibration=CALIBRATION,
    )
    return RankingExtractor(Ranker(asked, schema))


def load(place: PathLike, *, date_order: str = "", negative_mark: str = "") -> FileExtractor:
    """A model that `own_documents` saved. The options replace its own."""
    ranker = saved.read(place)
    schema = dataclasses.replace(
        ranker.schema,
        date_order=date_order or ranker.schema.date_order,
        negative_mark=negative_mark or ranker.schema.negative_mark,
    )
    return RankingExtractor(dataclasses.replace(ranker, schema=schema))
