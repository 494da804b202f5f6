"""The `layoutlm-jax` program, and what its commands share: help, logging and tidy errors."""

import argparse
import errno
import importlib
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any

from layoutlm_jax import __version__
from layoutlm_jax.errors import LayoutLMError

COMMANDS = {
    "train": "train a model from a config",
    "prepare": "build a config's records and report on its data",
    "evaluate": "score a run, or predictions against gold",
    "extract": "get checked fields out of documents",
    "serve": "review documents in a browser, and extract over HTTP",
    "export": "write a model for ONNX Runtime",
    "classify": "sort documents by kind",
    "toc": "get the outline or the sections of a document",
    "sweep": "train many seeds and variations",
    "compare": "test whether systems really differ",
    "report": "write the tables and plots of a run or sweep",
    "reproduce": "reproduce the paper's tables",
}
Command = Callable[[Sequence[str]], int | None]
_PATH_ERRORS = (errno.ENOENT, errno.EEXIST, errno.EISDIR, errno.ENOTDIR, errno.EACCES, errno.EPERM)


class _Parser(argparse.ArgumentParser):
    def parse_intermixed_args(self, args: Any = None, namespace: Any = None) -> Any:
        """`--` ends the options. argparse forgets that between its two passes."""
        args = list(sys.argv[1:] if args is None else args)
        end = args.index("--") if "--" in args else len(args)
        # No argument can hold a NUL, so one in front keeps a name from looking like an option.
        args[end:] = [f"\0{name}" for name in args[end + 1 :]]
        options = super().parse_intermixed_args(args, namespace)
        for name, value in vars(options).items():
            if isinstance(value, list):
                setattr(options, name, [item.removeprefix("\0") for item in value])
            elif isinstance(value, str) and value.startswith("\0"):
                self.error(f"--{name.replace('_', '-')} needs its value before --")
        return options


def parser(name: str, docstring: str | None) -> argparse.ArgumentParser:
    """A parser whose help is the command's docstring, example included."""
    return _Parser(
        prog=f"layoutlm-jax {name}",
        description=docstring,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )


def run(command: Command, arguments: Sequence[str] | None = None) -> None:
    """Runs a command and exits with its status. A user's mistake gets no traceback."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A document's text need not fit the locale's encoding.
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    logging.getLogger("layoutlm_jax").setLevel(logging.INFO)
    try:
        sys.exit(command(sys.argv[1:] if arguments is None else arguments))
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python's last flush must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (LayoutLMError, OSError) as error:
        if isinstance(error, OSError) and error.errno in _PATH_ERRORS and error.filename:
            sys.exit(f"error: {error.filename}: {error.strerror}. Check the path.")
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def main() -> None:
    listing = "\n".join(f"  {name:11}{summary}" for name, summary in COMMANDS.items())
    top = parser("", f"{listing}\n\nExample: layoutlm-jax train --config=quickstart")
    top.prog = "layoutlm-jax"
    top.add_argument("--version", action="version", version=__version__)
    top.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="each has its own --help")
    name = top.parse_args(sys.argv[1:2]).command
    run(importlib.import_module(f"layoutlm_jax.launch.{name}").main, sys.argv[2:])
