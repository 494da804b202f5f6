"""Fields with no training, or from a few examples: a choice among typed candidates."""

import dataclasses

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.extraction.forms import FormExtractor
from layoutlm_jax.extraction.tables import KINDS
from layoutlm_jax.extraction.zero_shot import queries, saved
from layoutlm_jax.extraction.zero_shot.extractor import RankingExtractor
from layoutlm_jax.extraction.zero_shot.presets import PRESETS
from layoutlm_jax.extraction.zero_shot.ranker import Ranker
from layoutlm_jax.extraction.zero_shot.saved import is_saved
from layoutlm_jax.files import PathLike
from layoutlm_jax.inference.schema import Schema

__all__ = ["by_name", "is_saved", "load"]

# Weights that were set by judgement are too sure of themselves.
_CALIBRATION = (0.7, -0.2)


def by_name(fields: str, *, date_order: str = "", negative_mark: str = "") -> FileExtractor:
    """`fields` is a preset such as "invoice", names such as "due date:date,customer", or both."""
    if fields.strip().lower() == "form":
        return FormExtractor(date_order=date_order, negative_mark=negative_mark)
    asked = queries.parse(fields)
    kinds = [item.lower() for item in queries.items(fields) if item.lower() in PRESETS]
    presets = [PRESETS[kind] for kind in kinds]
    schema = Schema(
        amounts=tuple(query.label for query in asked if query.shape == "amount"),
        dates=tuple(query.label for query in asked if query.shape == "date"),
        once=tuple(query.label for query in asked),
        required=tuple(label for preset in presets for label in preset.required.split()),
        checks=tuple(check for preset in presets for check in preset.checks),
        date_order=date_order,
        negative_mark=negative_mark,
        calibration=_CALIBRATION,
    )
    if not kinds:
        return RankingExtractor(Ranker(asked, schema, by_meaning=True))
    table = KINDS[kinds[0]]
    if taken := [query.label for query in asked if query.label in table.columns]:
        raise LayoutLMError(
            f"--fields: {taken[0]} is a column of the {kinds[0]}'s rows. Give the field another "
            f"name, such as 'total {taken[0]}', or ask for it without {kinds[0]}."
        )
    schema = table.added_to(dataclasses.replace(schema, row_checks=presets[0].row_checks))
    return RankingExtractor(Ranker(asked, schema, table, by_meaning=True))


def load(place: PathLike, *, date_order: str = "", negative_mark: str = "") -> FileExtractor:
    """A model that `own_documents` saved. The options replace its own."""
    ranker = saved.read(place)
    schema = dataclasses.replace(
        ranker.schema,
        date_order=date_order or ranker.schema.date_order,
        negative_mark=negative_mark or ranker.schema.negative_mark,
    )
    return RankingExtractor(dataclasses.replace(ranker, schema=schema))
