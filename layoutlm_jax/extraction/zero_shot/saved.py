"""A ranker as a model's folder: one JSON file, with no code in it."""

import dataclasses

from layoutlm_jax import files
from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.tables import Table
from layoutlm_jax.extraction.zero_shot.queries import Query
from layoutlm_jax.extraction.zero_shot.ranker import Ranker
from layoutlm_jax.inference.schema import Schema

FILE, FORMAT_VERSION = "ranker.json", 1


def is_saved(place: files.PathLike) -> bool:
    return (files.absolute(place) / FILE).exists()


def save(ranker: Ranker, place: files.PathLike) -> None:
    queries = [vars(query) | {"wordings": [*query.wordings.items()]} for query in ranker.queries]
    content = {"format_version": FORMAT_VERSION, "schema": dataclasses.asdict(ranker.schema)}
    table = ranker.table and ranker.table.to_json()
    files.write_json(files.absolute(place) / FILE, content | {"table": table, "queries": queries})


def read(place: files.PathLike) -> Ranker:
    path = files.absolute(place) / FILE
    content = files.read_json(path)
    try:
        if content["format_version"] != FORMAT_VERSION:
            raise LayoutLMError(f"{path} is from a later version of layoutlm-jax. Upgrade.")
        queries = [
            Query(**query | {"wordings": {tuple(terms): x for terms, x in query["wordings"]}})
            for query in content["queries"]
        ]
        table = content["table"] and Table.from_json(content["table"])
        return Ranker(queries, Schema(**content["schema"]), table)
    except (LookupError, TypeError, ValueError) as error:
        raise LayoutLMError(f"{path} is damaged ({error!r}). Train the model again.") from error
