"""A run's folder: episodes go to disk as they end, and come back in seed order."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate, islice
from pathlib import Path
from typing import BinaryIO, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_json

from claimcourt.env.gaming import History
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.manifest import Manifest
from claimcourt.evaluation.origin import origin_of
from claimcourt.evaluation.progress import progress
from claimcourt.evaluation.record import Failure, Record, with_gaming
from claimcourt.inputs import read_stored
from claimcourt.saving import BUFFER, locked, replacing, write

MANIFEST, EPISODES, FAILURES = "run.json", "episodes.jsonl", "failures.jsonl"
SUMMARY, COMPARISON, REPORT = "summary.json", "comparison.json", "report.html"

_SEED = re.compile(rb'"seed": ?(\d+)')
_RECORD, _FAILURE = TypeAdapter(Record), TypeAdapter(Failure)
T = TypeVar("T")


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        # In this order, `before` comes before `after`.
        inside = sorted((str(found.parent) for found in folder.glob(f"*/{MANIFEST}")), reverse=True)
        hint = f" Name the runs inside it, such as {' and '.join(inside[:2])}." if inside else ""
        raise ClaimcourtError(
            f"{folder} is not a folder that `claimcourt eval` wrote: it has no {MANIFEST}.{hint}"
        )
    manifest = read_stored(path, Manifest)
    settings = manifest.settings
    if manifest.format == 1 and (agent := settings.located(folder)) != settings.agent:
        # Training recorded no weights then, and a run must know them to outlast a change of name.
        known = {"settings": settings.with_weights(folder), "origin": origin_of(agent)}
        return manifest.model_copy(update=known)
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write(folder / MANIFEST, manifest.model_dump_json(indent=2))


def check_free(folder: Path, manifest: Manifest) -> None:
    """Refuse a folder in which this run would overwrite another's episodes, or files that are no run's."""
    if folder.is_file():
        raise ClaimcourtError(f"{folder} is a file, and a run needs a folder; choose another --out.")
    if not (folder / MANIFEST).exists():
        for name in (EPISODES, FAILURES, SUMMARY, REPORT):
            if (folder / name).exists():
                raise ClaimcourtError(f"{folder / name} exists and is not a run's; choose another --out.")
    elif (difference := read_manifest(folder).difference(manifest)) and _has_results(folder):
        raise ClaimcourtError(
            f"{folder} holds a run that this one cannot resume: it differs in {difference}. "
            "Choose another --out, or repeat exactly what began it."
        )


def _has_results(folder: Path) -> bool:
    """A folder is often passed on without its large log, and its summary is then all that is left."""
    return any(_lines(folder / EPISODES)) if (folder / EPISODES).exists() else (folder / SUMMARY).exists()


@contextmanager
def reserved(folder: Path, manifest: Manifest) -> Iterator[Manifest]:
    """Keep the folder for this run and this process. Gives `manifest`, with all that the folder knew."""
    with locked(folder):
        check_free(folder, manifest)
        held = read_manifest(folder) if (folder / MANIFEST).exists() else manifest
        if held.difference(manifest):
            (folder / FAILURES).unlink(missing_ok=True)  # all that the other run left
        elif _has_results(folder):
            identity = held.identity.with_known(manifest.identity)
            manifest = manifest.model_copy(update={"versions": held.versions, "identity": identity})
        yield manifest


@contextmanager
def appending(path: Path) -> Iterator[BinaryIO]:
    """Open a log after its last whole line: a killed run may have left half of one."""
    whole, last = 0, b"\n"
    for last in _lines(path):
        whole += len(last)
    with path.open("ab") as file:
        file.truncate(whole)
        if not last.endswith(b"\n"):
            file.write(b"\n")
        yield file


def as_line(entry: Record | Failure) -> bytes:
    # A Python agent may leave any object in an action, beside the arguments that are read.
    try:
        line = to_json(entry, fallback=str)  # escaping takes as long again, and most lines need none
        return (line if line.isascii() else to_json(entry, ensure_ascii=True, fallback=str)) + b"\n"
    except ValueError:  # four times slower, but it takes half of a surrogate pair
        return json.dumps(entry, default=str, skipkeys=True).encode() + b"\n"


def offsets(folder: Path) -> dict[int, int]:
    """Where each scored seed's line starts."""
    found: dict[int, int] = {}
    offset = 0
    for line in _lines(folder / EPISODES):
        if seed := _SEED.search(line):
            found.setdefault(int(seed[1]), offset)
        elif line.strip():
            raise _damaged(folder / EPISODES, offset)
        offset += len(line)
    return found


def records(folders: Sequence[Path], manifest: Manifest) -> Iterator[Record]:
    """The episodes of a run's shards in seed order, with the gaming penalty that this order gives."""
    return (record for record, _, _ in _scored(folders, manifest))


def records_saved(folder: Path, manifest: Manifest) -> Iterator[Record]:
    """As `records`, and by their end the log holds just these, so a resumed run's equals an unbroken one's.

    Most logs already do, so a new one is begun only at the first line that differs.
    """
    path, kept, draft = folder / EPISODES, 0, None
    with ExitStack() as stack:
        for row, (record, line, offset) in enumerate(_scored([folder], manifest)):
            if not draft and (line is None or offset != kept):
                draft = stack.enter_context(replacing(path))
                draft.writelines(islice(_lines(path), row))
            if draft:
                draft.write(line or as_line(record))
            kept += len(line or b"")
            yield record
    if not draft and path.stat().st_size > kept:  # blank lines, or an episode twice
        os.truncate(path, kept)


def _scored(folders: Sequence[Path], manifest: Manifest) -> Iterator[tuple[Record, bytes | None, int]]:
    """Each record, its line unless that has another penalty, and where the line starts."""
    places = {seed: (folder, offset) for folder in folders for seed, offset in offsets(folder).items()}
    history = History()
    with ExitStack() as stack:
        files = {
            f: stack.enter_context((f / EPISODES).open("rb", BUFFER)) for f in {f for f, _ in places.values()}
        }
        for seed in stack.enter_context(progress("Scoring", sorted(places))):
            folder, offset = places[seed]
            files[folder].seek(offset)
            line = files[folder].readline()
            stored = _parse(_RECORD, line, folder, EPISODES, offset)
            if manifest.scheme not in stored["scores"]:  # a line from a run of another kind of task
                raise _damaged(folder / EPISODES, offset)
            record = with_gaming(stored, history.add(stored["label"]), manifest)
            yield record, line if record is stored else None, offset


def failures(folders: Sequence[Path]) -> Iterator[Failure]:
    for folder in folders:
        offset = 0
        for line in _lines(folder / FAILURES):
            if line.strip():
                yield _parse(_FAILURE, line, folder, FAILURES, offset)
            offset += len(line)


def _lines(path: Path) -> Iterator[bytes]:
    if path.exists():
        with path.open("rb", BUFFER) as file:
            yield from filter(_is_whole, file)


def _is_whole(line: bytes) -> bool:
    """The last line may lack its end because a run was killed, or only because an editor saved it."""
    try:
        return line.endswith(b"\n") or bool(json.loads(line))
    except ValueError:
        return False


def _parse(kind: TypeAdapter[T], line: bytes, folder: Path, name: str, offset: int) -> T:
    with suppress(ValueError):  # as in `as_line`
        return kind.validate_json(line)
    try:
        return kind.validate_python(json.loads(line))
    except ValueError:
        raise _damaged(folder / name, offset) from None


def _damaged(path: Path, offset: int) -> ClaimcourtError:
    number = 1 + sum(end <= offset for end in accumulate(map(len, _lines(path))))
    return ClaimcourtError(f"Line {number} of {path} is damaged; delete that line and resume the run.")
