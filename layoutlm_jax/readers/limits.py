"""How large a file may be, and how a reader says what is wrong with one."""

import contextlib
from collections.abc import Iterator

from etils import epath

from layoutlm_jax.errors import LayoutLMError
from layoutlm_jax.files import PathLike

MAX_BYTES = 250_000_000
MAX_PAGES = 2_000
MAX_PIXELS = 120_000_000


class UnknownFormatError(LayoutLMError):
    """The file is sound, but holds something other than a document."""


class SetupError(LayoutLMError):
    """The fault lies with this machine or the options, so the next file would fail too."""


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Starts each error with the file's name, and words the system's errors for users."""
    try:
        yield
    except LayoutLMError as error:
        if str(error).startswith((f"{path}:", f"{path},")):
            raise
        raise type(error)(f"{path}: {error}") from error
    except FileNotFoundError as error:
        raise LayoutLMError(f"{path}: there is no such file. Check the path.") from error
    except OSError as error:
        raise LayoutLMError(f"{path}: cannot be read: {error.strerror or error}.") from error


def check_file(path: PathLike) -> None:
    status = epath.Path(path).stat()
    if status.is_directory:
        raise LayoutLMError("this is a folder. Name one file in it.")
    if not status.length:
        raise LayoutLMError("the file is empty. Copy or export it again.")
    if status.length > MAX_BYTES:
        raise LayoutLMError(f"{status.length:,} bytes; the limit is {MAX_BYTES:,}. Split the file.")


def read_bytes(path: PathLike) -> bytes:
    """The whole file, from a disk or a bucket, unless it is empty or too large."""
    check_file(path)
    return epath.Path(path).read_bytes()


def check_pages(count: int) -> None:
    if count > MAX_PAGES:
        raise LayoutLMError(f"{count:,} pages; the limit is {MAX_PAGES:,}. Split the file.")
