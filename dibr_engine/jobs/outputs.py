"""The files that a job is saved to."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Self, TextIO

from dibr_engine.defaults import Layout
from dibr_engine.errors import DibrError, about
from dibr_engine.io import report
from dibr_engine.io.clip import Playback
from dibr_engine.io.staging import Staging
from dibr_engine.io.writing import STANDARD_OUTPUT, Content, Writer, open_writer, require_writable
from dibr_engine.jobs.result import Result
from dibr_engine.quality.metrics import Metrics
from dibr_engine.view import Gray, Picture

VIEW = "{view}"
ImageMaker = Callable[[Content, Path, Sequence[Result]], Picture | Gray]  # What one file shows of some results.


@dataclass(frozen=True)
class Destination:
    """What has to be known of a job to write it."""

    targets: Sequence[str]
    layout: Layout | None
    frames: range
    playback: Playback
    image: ImageMaker


@dataclass(frozen=True)
class _Track:
    path: Path
    content: Content
    target: str | None  # None for all of them, packed.
    writer: Writer


@dataclass(frozen=True)
class _Report:
    path: Path
    targets: Sequence[str]
    file: TextIO

    def write(self, row: report.Row) -> None:
        with about(self.path):
            self.file.write(report.line(row))


@dataclass(frozen=True)
class Batch:
    """Results that are ready to be written, without their pictures."""

    frame: int
    time: Fraction
    metrics: Mapping[str, Metrics]
    encoded: Sequence[tuple[_Track, Any]]


class Outputs:
    """Pictures, masks, depth and reports. Unless the `with` block succeeds, none of them appears."""

    def __init__(
        self,
        job: Destination,
        paths: Mapping[Content, Path],
        reports: Sequence[Path],
        inputs: Sequence[Path],
        *,
        overwrite: bool,
    ) -> None:
        self._job, self._summary, self._filler = job, report.Summary(), ""
        if list(paths.values()).count(STANDARD_OUTPUT) > 1:
            raise DibrError("only one output can go to standard output")
        for content, path in paths.items():
            require_writable(path, content, len(job.frames))
            if VIEW not in str(path) and len(job.targets) > 1 and not job.layout:
                raise DibrError(f"{path}: there are {len(job.targets)} views, so the name needs {VIEW} in it")
        for path in reports:
            report.require_report_name(path)
        with ExitStack() as self._stack:
            self._staging = self._stack.enter_context(Staging(inputs, job.frames, overwrite=overwrite))
            self._tracks = [
                self._open_track(path, content, target)
                for content, name in paths.items()
                for path, target in self._expand(name)
            ]
            self._reports = [self._open_report(path, target) for name in reports for path, target in self._expand(name)]
            self._stack = self._stack.pop_all()

    def _expand(self, name: Path) -> list[tuple[Path, str | None]]:
        """The files that a name stands for, each with its one target or None."""
        if VIEW not in str(name):
            return [(name, None)]
        # A camera's name must not lead out of the folder.
        return [
            (Path(str(name).replace(VIEW, re.sub(r"[^\w@+.-]|^\.", "_", target))), target)
            for target in self._job.targets
        ]

    def _open_report(self, path: Path, target: str | None) -> _Report:
        file = self._staging.claim(path).open("w", encoding="utf-8")
        self._close_at_exit(path, file.close)
        return _Report(path, self._job.targets if target is None else [target], file)

    def _open_track(self, path: Path, content: Content, target: str | None) -> _Track:
        staged = path if path == STANDARD_OUTPUT else self._staging.claim(path)
        with about(path):
            writer = open_writer(staged, self._job.playback, 1 if target is None else len(self._job.targets))
        self._close_at_exit(path, writer.close)
        return _Track(path, content, target, writer)

    def _close_at_exit(self, path: Path, close: Callable[[], None]) -> None:
        def on_exit(failure: type[BaseException] | None, *_: object) -> None:
            # After a failure, one in closing must not hide it.
            with suppress(Exception) if failure else about(path):
                close()

        self._stack.push(on_exit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def begin(self, settings: report.Row, filler: str) -> None:
        self._filler = filler
        for each in self._reports:
            each.write(report.header(settings))

    def encode(self, group: Sequence[Result]) -> Batch:
        """Safe to call from several threads."""
        encoded = []
        for track in self._tracks:
            if results := [result for result in group if track.target in (None, result.target)]:
                with about(track.path):
                    encoded.append((track, track.writer.encode(self._job.image(track.content, track.path, results))))
        return Batch(group[0].frame, group[0].time, {result.target: result.metrics for result in group}, encoded)

    def write(self, batch: Batch) -> int:
        """Returns the number of views written."""
        for track, encoded in batch.encoded:
            with about(track.path):
                track.writer.write(batch.frame, batch.time, encoded)
        for target, metrics in batch.metrics.items():
            self._summary.add(target, metrics)
            row = {"frame": batch.frame, "time": float(batch.time), "view": target, "filler": self._filler, **metrics}
            for each in self._reports:
                if target in each.targets:
                    each.write(row)
        return len(batch.metrics)

    def end(self) -> dict[str, dict[str, float | None]]:
        views = self._summary.views
        for each in self._reports:
            each.write({"type": "summary", "views": {target: views[target] for target in each.targets}})
        return views
