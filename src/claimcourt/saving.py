"""Writing files so that a kill at any moment, a full disk or a second process leaves them whole."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from claimcourt.errors import ClaimcourtError

BUFFER = 2**17
"""An episode outgrows the default buffer, and would cost a system call or two of its own."""
_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


class DiskFull(ClaimcourtError, OSError):
    """A write that found no room. To code that can do without its file, it is an `OSError` like any other."""


@contextmanager
def needs_room(place: Path | str) -> Iterator[None]:
    """Turn a full disk inside the block into a sentence."""
    try:
        yield
    except (ClaimcourtError, ConnectionError):  # these may quote a server whose own disk is full
        raise
    except Exception as error:
        # Polars and safetensors keep the system's words and drop its errno. Torch raises an error on top.
        said = f"{error} {error.__context__}"
        if reason := next((words for words in _NO_ROOM if words in said), None):
            raise DiskFull(
                f"There is no room for {place} ({reason.lower()}); make some, and run the same command again."
            ) from error
        raise


def write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(f"{text}\n".encode(errors="replace"))  # a model's text may hold half of a surrogate pair


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """One file, for one writer. Its draft has a fixed name, so that those of killed runs do not pile up."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with needs_room(path), draft.open("wb", BUFFER) as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def staged(folder: Path, *names: str) -> Iterator[Path]:
    """A private folder in which to write `names`. They then move into `folder`, in that order."""
    with needs_room(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".draft-") as draft:
            yield Path(draft)
            for name in names:
                Path(draft, name).replace(folder / name)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep a folder for this process alone."""
    from filelock import FileLock, Timeout  # slow to import, and `Env` has no use for it

    with needs_room(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(folder / ".lock").acquire(blocking=False)
        except Timeout:
            raise ClaimcourtError(
                f"Another run is writing to {folder}; wait, or choose another --out."
            ) from None
        with lock:
            yield
