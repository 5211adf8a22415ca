"""Writing files so that a kill at any moment, or a second process, leaves them whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

from claimcourt.errors import ClaimcourtError


def write(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(f"{text}\n".encode(errors="replace"))  # a model's text may hold half of a surrogate pair


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """One file, for one writer. Its draft has a fixed name, so that those of killed runs do not pile up."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def staged(folder: Path, *names: str) -> Iterator[Path]:
    """A private folder in which to write `names`. They then move into `folder`, in that order."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".draft-") as draft:
        yield Path(draft)
        for name in names:
            Path(draft, name).replace(folder / name)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep a folder for this process alone."""
    from filelock import FileLock, Timeout  # slow to import, and `Env` has no use for it

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise ClaimcourtError(f"Another run is writing to {folder}; wait, or choose another --out.") from None
    with lock:
        yield
