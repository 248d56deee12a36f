"""The files that a job is saved to."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dibr_engine.errors import DibrError, about
from dibr_engine.io.clip import Playback
from dibr_engine.io.encoding import Encoding
from dibr_engine.io.names import Pattern
from dibr_engine.io.staging import Staging
from dibr_engine.io.writing import STANDARD_OUTPUT, Content, Writer, open_writer, require_writable
from dibr_engine.jobs.result import Result
from dibr_engine.quality.figures import Metrics
from dibr_engine.quality.history import Entry
from dibr_engine.reports.files import Reports
from dibr_engine.reports.rows import Row
from dibr_engine.reports.summary import Pool
from dibr_engine.view import Gray, Picture

VIEW = "{view}"
ImageMaker = Callable[[Content, Path, Sequence[Result]], Picture | Gray]  # What one file shows of some results.
Naming = Path | Mapping[str, Path]  # One name, which may hold VIEW, or one for each target.


def paths_in(naming: Naming) -> list[Path]:
    return [naming] if isinstance(naming, Path) else list(naming.values())


@dataclass(frozen=True)
class Destination:
    """What has to be known of a job to write it."""

    targets: Sequence[str]
    packed: bool  # Whether the targets share one picture.
    frames: range
    first_number: int  # What frame 0 is called in a pattern of names.
    playback: Playback
    image: ImageMaker
    encoding: Encoding  # Of the pictures.


@dataclass(frozen=True)
class _Track:
    path: Path
    content: Content
    target: str | None  # None for all of them, packed.
    writer: Writer
    first_number: int


Encoded = Sequence[tuple[_Track, Any]]


class Outputs:
    """Pictures, masks, depth and reports, all of which `staging` holds back until the job has succeeded."""

    def __init__(
        self,
        staging: Staging,
        job: Destination,
        paths: Mapping[Content, Naming],
        reports: Sequence[Path],
        settings: Row,
    ) -> None:
        self._staging, self._job, self._pools = staging, job, {target: Pool() for target in job.targets}
        if list(paths.values()).count(STANDARD_OUTPUT) > 1:
            raise DibrError("only one output can go to standard output")
        for content, name in paths.items():
            for path in paths_in(name):
                require_writable(path, content, len(job.frames))
                if content == "color":
                    job.encoding.require_suited(path)
            if isinstance(name, Path) and VIEW not in str(name) and len(job.targets) > 1 and not job.packed:
                raise DibrError(f"{name}: there are {len(job.targets)} views, so the name needs {VIEW} in it")
        self._reports = Reports(staging, [each for name in reports for each in self._expand(name)], settings)
        self._tracks = [
            self._open_track(path, content, target)
            for content, name in paths.items()
            for path, target in self._expand(name)
        ]

    def _expand(self, name: Naming) -> list[tuple[Path, str | None]]:
        """The files that a name stands for, each with its one target or None."""
        if not isinstance(name, Path):
            return [(path, target) for target, path in name.items()]
        if VIEW not in str(name):
            return [(name, None)]
        # A camera's name must not lead out of the folder.
        return [
            (Path(str(name).replace(VIEW, re.sub(r"[^\w@+.-]|^\.", "_", target))), target)
            for target in self._job.targets
        ]

    def _open_track(self, path: Path, content: Content, target: str | None) -> _Track:
        staged = path if path == STANDARD_OUTPUT else self._staging.claim(path)
        views, encoding = len(self._job.targets), self._job.encoding if content == "color" else Encoding()
        if target is None:
            views = 1
        else:  # One view alone has no layout.
            encoding = replace(encoding, layout=None)
        with about(path):
            writer = open_writer(staged, self._job.playback, views, encoding)
        self._staging.close_at_exit(path, writer.close)
        return _Track(path, content, target, writer, self._job.first_number if Pattern.parse(path) else 0)

    def encode(self, group: Sequence[Result]) -> Encoded:
        """Safe to call from several threads."""
        encoded = []
        for track in self._tracks:
            if results := [result for result in group if track.target in (None, result.target)]:
                with about(track.path):
                    encoded.append((track, track.writer.encode(self._job.image(track.content, track.path, results))))
        return encoded

    def write(self, encoded: Encoded, entries: Sequence[Entry]) -> None:
        for track, data in encoded:
            with about(track.path):
                track.writer.write(track.first_number + entries[0].frame, entries[0].time, data)
        for entry in entries:
            self._pools[entry.view].add(entry.metrics)
        self._reports.add(entries)

    def end(self) -> dict[str, Metrics]:
        for track in self._tracks:
            with about(track.path):
                track.writer.finish()
        views = {target: pool.figures for target, pool in self._pools.items()}
        self._reports.end({"views": views})
        return views
