"""Learning from a table of values, with the recipe that suits it, and what to label next."""

import dataclasses
import logging
import os
import random
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import Any

from ml_collections import ConfigDict

from layoutlm_jax import files
from layoutlm_jax.configs import own_documents
from layoutlm_jax.data_pipelines import read_cache, typed_tables
from layoutlm_jax.document import Document
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.extractor import load
from layoutlm_jax.extraction.worth_checking import most_worth_checking
from layoutlm_jax.readers import formats
from layoutlm_jax.review.writers import Writer
from layoutlm_jax.tasks import few_shot_report
from layoutlm_jax.training.run_folder import RunFolder, config_changes

log = logging.getLogger(__name__)

_RECIPES = {"ranker": "few_shot", "tagger": "distant_supervision"}
# A tagger starts with no knowledge of the fields, and learns little from fewer documents.
_ENOUGH_FOR_A_TAGGER = 50
_SETTINGS_OF_BOTH = (
    *("task", "seed", "recipe", "fields.", "data.dir", "data.values_csv", "data.encoding"),
    *("data.train_split", "data.eval_split", "data.validation_share", "data.group_pattern"),
    *("data.language", "data.input_rules"),
)
_SUGGESTIONS, _SHOWN = 20, 5


def train(config: ConfigDict, run: RunFolder) -> dict[str, Any]:
    scores = _module(config).train(config, run)
    if run.is_writer and (names := _suggest(config, run)):
        return scores | {"check_next": names}
    return scores


def evaluate(config: ConfigDict, run: RunFolder, split: str) -> dict[str, Any]:
    return _module(config).evaluate(config, run, split)


def describe(config: ConfigDict) -> str:
    return _module(config).describe(config)


def format_scores(scores: Mapping[str, Any]) -> str:
    module = few_shot_report if "trust" in scores else _imported("tagger")
    parts = [module.format_scores(scores)]
    if names := scores.get("check_next"):
        parts.append(
            f"Most worth checking next: {', '.join(names[:_SHOWN])}. The run's check_next.csv has "
            "their values as the model reads them: correct those, and add the rows to your table."
        )
    return "\n\n".join(parts)


def recipe_of(config: ConfigDict) -> str:
    """The config's own, or else the one that suits the data. Older configs name none."""
    recipe = config.get("recipe", "tagger")
    if recipe in _RECIPES:
        return recipe
    if recipe != "auto":
        raise LayoutLMError(f"recipe is {recipe!r}. Choose from: auto, {', '.join(_RECIPES)}.")
    recipe, reason = _choice(config)
    log.info("The recipe is the %s: %s.", recipe, reason)
    return recipe


def _choice(config: ConfigDict) -> tuple[str, str]:
    changes = config_changes(own_documents.get_config().to_dict(), config.to_dict())
    if tuned := [name for name in changes if not name.startswith(_SETTINGS_OF_BOTH)]:
        return "tagger", f"{tuned[0]} is set"
    if config.runtime.cluster:
        return "tagger", "runtime.cluster is set"
    split = typed_tables.load_split(config.data, config.data.train_split)
    assert split is not None
    if len(split.examples) < _ENOUGH_FOR_A_TAGGER:
        return "ranker", f"there are fewer than {_ENOUGH_FOR_A_TAGGER} documents"
    if sum(bool(example.lines) for example in split.examples) >= _ENOUGH_FOR_A_TAGGER:
        return "tagger", "enough documents have their line items"
    for label in split.table.labels:
        filled = [texts for example in split.examples if (texts := example.row.values[label])]
        if sum(len(texts) > 1 for texts in filled) > len(filled) / 20:
            return "tagger", f"{label} has several values a document"
    return "ranker", "each field has one value a document"


def _module(config: ConfigDict) -> ModuleType:
    return _imported(recipe_of(config))


def _imported(recipe: str) -> ModuleType:
    return import_module(f"{__package__}.{_RECIPES[recipe]}")  # The ranker has no use for JAX.


def _suggest(config: ConfigDict, run: RunFolder) -> list[str]:
    """Writes check_next.csv, from the folder's documents that no table names."""
    data, folder = config.data, files.absolute(config.data.dir)
    splits = (typed_tables.load_split(data, x) for x in (data.train_split, data.eval_split) if x)
    labelled = {example.path for split in splits if split for example in split.examples}
    runs = f"{run.path}{os.sep}"  # The run may lie in the folder.
    found = (os.fspath(path) for path in formats.find_files([folder]))
    paths = [path for path in found if path not in labelled and not path.startswith(runs)]
    count = min(len(paths), config.runtime.get("suggest_from", 0))
    if count <= 0:
        return []
    extractor = load(run.model)
    options = {"language": data.language, "word_order": data.word_order}
    read = read_cache.read_all(sorted(random.Random(config.seed).sample(paths, count)), options)
    documents = (each for each in read if isinstance(each, Document))
    extractions = [
        each for (each,) in extractor.extract_documents(documents, language=data.language)
    ]
    chosen = [
        dataclasses.replace(each, file=os.path.relpath(each.file, folder))
        for each in most_worth_checking(extractions, extractor.schema, _SUGGESTIONS)
    ]
    if chosen:
        writer = Writer("csv", extractor.labels, False, extractor.schema)
        with files.replacing(run.path / "check_next.csv") as draft, draft.open("wb") as stream:
            writer.write(map(writer.section, chosen), stream)
    return [each.file for each in chosen]
