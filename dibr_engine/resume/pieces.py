"""A piece is a finished segment: a folder that gets its name only when all that belongs to it is on the disk."""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from dibr_engine.errors import DibrError, about
from dibr_engine.filling import Chain
from dibr_engine.io.staging import flush
from dibr_engine.resume.segments import Segment

Progress = Callable[[float], object]
Stamps = Mapping[Path, tuple[int, int] | None]  # A file's size and time, or None for a folder.
_RECEIPT = "piece.json"


class Work(Protocol):
    @property
    def segments(self) -> Sequence[Segment]: ...

    @property
    def stamps(self) -> Stamps:
        """Of the inputs, as they were when they were opened."""

    def checksum(self, segment: Segment) -> bytes:
        """Of all the stored frames that it reads."""

    def render(self, segment: Segment, folder: Path, progress: Progress) -> Mapping[Path, int]:
        """Write to the empty `folder`. Returns the files that it wrote elsewhere, and the size that each reached."""

    def require_joinable(self, pieces: Sequence[Path]) -> None: ...


def stamps_of(paths: Iterable[Path]) -> Stamps:
    """A pattern is left out."""
    found = ((path, path.stat()) for path in paths if path.exists())
    return {path: (status.st_size, status.st_mtime_ns) if path.is_file() else None for path, status in found}


def watched(inputs: Iterable[Stamps], chains: Iterable[Chain]) -> Stamps:
    """With the fillers' files, which each segment may read anew."""
    own = stamps_of(path for chain in chains for choice in chain.choices for path in choice.files)
    return {path: stamp for stamps in (*inputs, own) for path, stamp in stamps.items()}


@dataclass(frozen=True)
class Pieces:
    """Those of `work`, in `done`. They are made in `scratch`, and whoever makes one stops once that folder is gone.

    Unless they are `lasting`, no later run will look at them, so they are neither checksummed nor flushed.
    """

    work: Work
    name: Path  # What messages call the job.
    done: Path
    scratch: Path
    lasting: bool

    def folder(self, index: int) -> Path:
        return self.done / f"{index:06}"

    def make(self, index: int, progress: Progress = lambda frames: None) -> None:
        def advance(frames: float) -> None:
            require_wanted(self.scratch)
            progress(frames)

        if self.folder(index).exists():  # Dask runs a task again if its worker is lost before it has reported.
            return
        segment, attempt = self.work.segments[index], self.scratch / uuid.uuid4().hex
        self.require_inputs()
        checksum = self.work.checksum(segment).hex() if self.lasting else None
        inputs = {"read": [segment.read.start, segment.read.stop], "inputs": checksum}
        with about(self.name):
            attempt.mkdir()
        try:
            files = dict(self.work.render(segment, attempt, advance))
            self.require_inputs()
            # Not only at the end, days later, and not after a piece that does not fit has been kept.
            self.work.require_joinable([*sorted(self.done.glob("[0-9]*"))[:1], attempt])
            with about(self.name):
                self._commit(attempt, self.folder(index), inputs, files)
        finally:
            shutil.rmtree(attempt, ignore_errors=True)

    def _commit(self, attempt: Path, folder: Path, inputs: dict[str, Any], files: Mapping[Path, int]) -> None:
        own = {path.name: path.stat().st_size for path in attempt.iterdir()}
        sizes = own | {os.path.relpath(path.resolve(), folder.resolve()): size for path, size in files.items()}
        (attempt / _RECEIPT).write_text(json.dumps(inputs | {"sizes": sizes}))
        if self.lasting:
            flush([*files, *attempt.iterdir()])
        if not folder.exists():  # A worker that was given up for lost may have been first.
            attempt.rename(folder)
        if self.lasting:
            flush([folder])

    def fault(self, index: int) -> str | None:
        """Why a piece that is there cannot be used."""
        folder = self.folder(index)
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            receipt = _receipt(folder)
            if all((folder / name).stat().st_size >= size for name, size in receipt["sizes"].items()):
                # The version that made it may have had another warm-up or look-ahead.
                made = replace(self.work.segments[index], read=range(*receipt["read"]))
                same = receipt["inputs"] == self.work.checksum(made).hex()
                return None if same else "their input has changed"
        return "their pieces are damaged"

    def trim(self) -> None:
        """An output that is written in place ends with the last piece. An earlier run may have made it longer."""
        folder = self.folder(len(self.work.segments) - 1)
        with about(self.name):
            for name, size in _receipt(folder)["sizes"].items():
                if (folder / name).stat().st_size > size:
                    os.truncate(folder / name, size)

    def require_inputs(self) -> None:
        now = stamps_of(self.work.stamps)
        for path, stamp in self.work.stamps.items():
            if path not in now:
                raise DibrError(f"{path}: no such file")
            if now[path] != stamp:
                raise DibrError(f"{path}: has changed since the job opened it")


def require_wanted(scratch: Path) -> None:
    if not scratch.is_dir():
        raise DibrError(f"{scratch}: not found; the job has stopped, or its storage is not shared")


def _receipt(folder: Path) -> Any:
    return json.loads((folder / _RECEIPT).read_bytes())
