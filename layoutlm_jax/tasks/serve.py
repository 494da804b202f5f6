"""Running the service until it is stopped."""

import contextlib
import logging
import os
import signal
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.review.app import desk, site
from layoutlm_jax.review.inbox.database import Database
from layoutlm_jax.review.inbox.models import Models
from layoutlm_jax.review.service import api
from layoutlm_jax.review.service.batcher import Batcher, load
from layoutlm_jax.review.service.guard import TOKEN_VARIABLE, Access

log = logging.getLogger(__name__)

DEFAULT_STORE = "review-store"
_SECONDS_TO_FINISH = 10


def serve(
    *,
    model: str | None,
    fields: str | None,
    host: str,
    port: int,
    allow_host: Sequence[str],
    timeout: float,
    language: str,
    store: str | None,
    watch: str | None,
    train_config: str,
    **options: str,
) -> None:
    """`options` are those of `load`."""
    # Taken out, so that no process that we start has it.
    access = Access(host, os.environ.pop(TOKEN_VARIABLE, "").strip(), allow_host)
    if not 0 <= port < 2**16:
        raise LayoutLMError(f"--port={port}: choose one from 0 to {2**16 - 1}.")
    if not 0 < timeout <= 86_400:
        raise LayoutLMError(f"--timeout={timeout:g}: give seconds, above 0 and up to 86400.")
    if watch and not (watched := Path(watch).expanduser().resolve()).is_dir():
        raise LayoutLMError(f"--watch={watch} is no folder. Check the path.")
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_bound(host, port))
        stack.callback((batcher := Batcher(language, timeout)).close)
        try:
            database = Database(Path(store or DEFAULT_STORE).expanduser().resolve())
        except (LayoutLMError, OSError) as error:
            if store or watch or not (model or fields):
                raise
            # Several services may start from one folder, or from one that cannot be written.
            log.warning("Only /extract is served, with no review app. %s", error)
            extractor = load(model, fields=fields or "", **options)
            site.add_to(app := api.create(lambda: extractor, batcher, access), str(error), access)
        else:
            stack.callback(database.close)
            models = Models(database, model or "", fields or "", language, options)
            train = [sys.executable, "-m", "layoutlm_jax.launch.train", f"--config={train_config}"]
            train.append(f"--config.data.language={language}")
            work = desk.working(database, models, batcher, train, watched if watch else None)
            app = api.create(lambda: models.in_use.extractor, batcher, access)
            site.add_to(app, stack.enter_context(work), access)
            log.info("The store is %s. In use: %s.", database.folder, models.in_use.name.lower())
        _run(app, listener)


def _bound(host: str, port: int) -> socket.socket:
    """Before the model is loaded, so that a port in use is reported at once."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        raise LayoutLMError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    return listener


def _run(app: FastAPI, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        ws="none",
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    # uvicorn raises the signal again when it has finished, and we have yet to tidy up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    listener.listen(config.backlog)
    host, port = listener.getsockname()[:2]
    log.info("Listening on http://%s:%d", f"[{host}]" if ":" in host else host, port)
    uvicorn.Server(config).run([listener])
