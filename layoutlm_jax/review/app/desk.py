"""An open store with its background work, as the routes see it."""

import contextlib
import getpass
import urllib.parse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import fastapi

from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.inbox.intake import Intake
from layoutlm_jax.review.inbox.models import Models
from layoutlm_jax.review.inbox.training import Trainer
from layoutlm_jax.review.inbox.watcher import Watcher
from layoutlm_jax.review.service import uploads
from layoutlm_jax.review.service.batcher import Batcher
from layoutlm_jax.review.service.workers import Workers

_PAINTERS, _SECONDS_TO_PAINT = 2, 60


class Desk(NamedTuple):
    database: Database
    models: Models
    trainer: Trainer
    painters: Workers  # Apart from the readers, so that a page shows while a long file is read.
    watcher: Watcher | None


@contextlib.contextmanager
def working(
    database: Database, models: Models, batcher: Batcher, train: Sequence[str], watch: Path | None
) -> Iterator[Desk]:
    with contextlib.ExitStack() as stack:
        stack.callback(Intake(database, models, batcher).close)
        stack.callback((trainer := Trainer(database, models, batcher, train)).close)
        stack.callback((painters := Workers(_PAINTERS, _SECONDS_TO_PAINT)).close)
        if watcher := Watcher(database, watch) if watch else None:
            stack.callback(watcher.close)
        yield Desk(database, models, trainer, painters, watcher)


async def _desk(request: fastapi.Request) -> Desk:
    return request.app.state.desk


async def _reviewer(
    x_reviewer: Annotated[str, fastapi.Header(description="A name, percent-encoded")] = "",
) -> str:
    if name := uploads.printable(urllib.parse.unquote(x_reviewer)).strip():
        return name
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run as a user with no name.
        return "anonymous"


OpenDesk = Annotated[Desk, fastapi.Depends(_desk)]
Reviewer = Annotated[str, fastapi.Depends(_reviewer)]
Id = Annotated[int, fastapi.Path(ge=0, lt=2**62)]
