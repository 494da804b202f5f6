"""The app's routes for what all documents share: the fields, the models and training."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Query

from layoutlm_jax.extraction.extractor import load
from layoutlm_jax.readers import formats
from layoutlm_jax.review.app.desk import Id, OpenDesk, Reviewer
from layoutlm_jax.review.inbox import queue
from layoutlm_jax.review.inbox.definitions import Definitions

router = APIRouter(prefix="/api", tags=["fields and models"])


@router.get("/status")
def get_status(desk: OpenDesk, who: Reviewer) -> dict[str, Any]:
    """`revision` changes whenever anything in the store does."""
    in_use, watcher = desk.models.in_use, desk.watcher
    return {
        "revision": desk.database.revision,
        "reviewer": who,
        "suffixes": formats.SUFFIXES,
        "counts": queue.counts(desk.database),
        "definitions": in_use.definitions,
        "preset": in_use.preset,
        "model": {"number": in_use.number, "name": in_use.name, "first": in_use.first_name},
        "by_name": not (in_use.number or in_use.model),
        "training": desk.trainer.status(),
        "watching": watcher and {"folder": watcher.folder.name, "troubles": watcher.troubles[:5]},
    }


@router.get("/preset")
def get_preset(name: Annotated[str, Query(min_length=1, max_length=200)]) -> Definitions:
    """The fields that `--fields=NAME` finds."""
    return Definitions.of(load(fields=name))


@router.put("/fields", status_code=204)
def define_fields(
    desk: OpenDesk, definitions: Definitions, preset: Annotated[str, Body(max_length=50_000)] = ""
) -> None:
    """The documents that are not approved are read anew. People's values stay."""
    desk.models.define(definitions, preset)


@router.get("/models")
def list_models(desk: OpenDesk) -> list[dict[str, Any]]:
    """Those trained here, each beside the one that was in use then."""
    return desk.models.trained()


@router.post("/models/{number}/use", status_code=204)
def use_model(desk: OpenDesk, number: Id) -> None:
    """Also for `/extract`. 0 is what the store began with."""
    desk.models.switch(number)


@router.delete("/models/{number}", status_code=204)
def delete_model(desk: OpenDesk, number: Id) -> None:
    desk.models.delete(number)


@router.post("/training", status_code=202)
def start_training(desk: OpenDesk, who: Reviewer) -> dict[str, Any]:
    """On the approved documents, in the background."""
    desk.trainer.start(who)
    return desk.trainer.status()


@router.delete("/training", status_code=204)
def stop_training(desk: OpenDesk) -> None:
    desk.trainer.close()
