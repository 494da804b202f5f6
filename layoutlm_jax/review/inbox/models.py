"""What finds a store's values: the model or the names that it began with, or one trained since."""

import json
import os
import shutil
import threading
from collections.abc import Mapping
from typing import Any, NamedTuple

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.extraction.file_extractor import FileExtractor
from layoutlm_jax.files import PathLike, absolute, version
from layoutlm_jax.inference.schema import Schema
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.inbox.definitions import Definitions
from layoutlm_jax.review.inbox.documents import Documents, MissingError
from layoutlm_jax.review.inbox.queue import State
from layoutlm_jax.review.service.batcher import load


class InUse(NamedTuple):
    """`number` 0 is the `model` folder, or else the `names`, which begin with the `preset`."""

    number: int = 0
    model: str = ""
    preset: str = ""
    names: str = ""
    definitions: Definitions = Definitions()
    extractor: FileExtractor | None = None

    @property
    def name(self) -> str:
        return f"Model {self.number}" if self.number else self.first_name

    @property
    def first_name(self) -> str:
        return "The starting model" if self.model else "Search by name"


class Models:
    """`model` or `fields` take over if they differ from the last start's. `options` are load's."""

    def __init__(
        self, database: Database, model: str, fields: str, language: str, options: Mapping[str, str]
    ) -> None:
        self._database, self._language, self._options = database, language, options
        self._lock = threading.Lock()
        settings = database.settings()
        definitions = Definitions.model_validate(settings.get("definitions", {}))
        self.in_use = InUse(*settings.get("in_use", ()))._replace(definitions=definitions)
        self._flags = settings.get("flags")
        if model and absolute(model).exists():  # Or else it is a name on the hub.
            model = os.fspath(absolute(model))
        if (model or fields) and (flags := [model, _versions(model), fields]) != self._flags:
            self._flags = flags
            self._begin(InUse(0, model, fields, fields))
        else:
            self.in_use = self._loaded(self.in_use)

    @property
    def schema(self) -> Schema:
        in_use = self.in_use
        options = self._options_for(in_use.definitions)
        given = Schema(date_order=options["date_order"], negative_mark=options["negative_mark"])
        base = in_use.extractor.schema if in_use.extractor else given
        return in_use.definitions.as_schema(base.with_languages(self._language))

    @property
    def documents(self) -> Documents:
        return Documents(self._database, self.in_use.definitions.labels, self.schema)

    def define(self, definitions: Definitions, preset: str) -> None:
        with self._lock:
            definitions = definitions.checked(self.in_use.definitions)
            names = "" if self.in_use.model else _names(preset, definitions)
            wanted = self.in_use._replace(definitions=definitions, preset=preset, names=names)
            self._keep(self._loaded(wanted))

    def switch(self, number: int) -> None:
        with self._lock:
            if number not in (0, *(model["id"] for model in self.trained())):
                raise MissingError(f"There is no model {number}.")
            self._keep(self._loaded(self.in_use._replace(number=number)))

    def trained(self) -> list[dict[str, Any]]:
        with self._database.reading() as connection:
            rows = connection.execute("SELECT * FROM models ORDER BY id DESC").fetchall()
        return [dict(row) | {"comparison": json.loads(row["comparison"])} for row in rows]

    def delete(self, number: int) -> None:
        with self._lock, self._database.writing() as connection:
            if number == self.in_use.number:
                raise LayoutLMError(f"{self.in_use.name} is in use. Switch to another first.")
            connection.execute("DELETE FROM models WHERE id = ?", [number])
        shutil.rmtree(self._database.models / str(number), ignore_errors=True)

    def load(self, folder: PathLike) -> FileExtractor:
        return load(folder, **self._options_for(self.in_use.definitions))

    def _options_for(self, definitions: Definitions) -> dict[str, str]:
        """What is chosen in the app comes before the flags."""
        chosen = definitions.model_dump(include={"date_order", "negative_mark"})
        return {name: chosen.get(name) or value for name, value in self._options.items()}

    def _begin(self, first: InUse) -> None:
        """The fields that documents were reviewed for stay, beside the new ones."""
        with self._database.reading() as connection:
            is_used = connection.execute("SELECT 1 FROM documents").fetchone()
        first = self._loaded(
            first._replace(definitions=self.in_use.definitions) if is_used else first
        )
        assert first.extractor is not None
        own = Definitions.of(first.extractor)
        self._keep(first._replace(definitions=first.definitions.extended(own)))

    def _loaded(self, wanted: InUse) -> InUse:
        options = self._options_for(wanted.definitions)
        if folder := self._database.models / str(wanted.number) if wanted.number else wanted.model:
            return wanted._replace(extractor=load(folder, **options))
        extractor = load(fields=wanted.names, **options) if wanted.names else None
        return wanted._replace(extractor=extractor)

    def _keep(self, in_use: InUse) -> None:
        """All that is not approved is read anew."""
        settings = {
            "in_use": in_use[:4],
            "definitions": in_use.definitions.model_dump(),
            "flags": self._flags,
        }
        with self._database.writing() as connection:
            rows = ((name, json.dumps(value)) for name, value in settings.items())
            connection.executemany("INSERT OR REPLACE INTO settings VALUES (?, ?)", rows)
            query = "UPDATE documents SET waiting = waiting + 1 WHERE state != ?"
            connection.execute(query, [State.APPROVED])
            self.in_use = in_use


def _names(preset: str, definitions: Definitions) -> str:
    """As `--fields` takes them: the preset, and the fields that it lacks or has as another kind."""
    base = Definitions.of(load(fields=preset)).fields if preset else []
    if preset and not base:  # A form's captions are its fields.
        return preset
    known = {field.label: field.kind for field in base}
    own = [x for x in definitions.fields if not x.in_rows and known.get(x.label) != x.kind]
    return ",".join(filter(None, [preset, *(f"{field.label}:{field.kind}" for field in own)]))


def _versions(model: str) -> str:
    """Changes when the model is trained anew in the same folder."""
    folders = [x for x in (absolute(model), absolute(model) / "model") if model and x.is_dir()]
    return repr([version(x) for x in sorted(folders[-1].iterdir())]) if folders else ""
