"""The figures of any pictures against their truth."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from dibr_engine.camera import Camera
from dibr_engine.defaults import DepthKind
from dibr_engine.errors import about
from dibr_engine.io.masks import open_mask, read_mask
from dibr_engine.io.raw_format import given
from dibr_engine.io.reading import Frames, Instant, Reader, open_clip
from dibr_engine.io.staging import Staging
from dibr_engine.jobs.job import Figures, Name, ignore_progress, name_of, paths_of
from dibr_engine.quality.depth_error import assess_depth
from dibr_engine.quality.history import Entry, History, every_figure
from dibr_engine.quality.metrics import assess
from dibr_engine.reports.files import Reports
from dibr_engine.reports.rows import Row
from dibr_engine.reports.summary import Pool
from dibr_engine.sensor import SensorRules
from dibr_engine.shots import Shots
from dibr_engine.threads import Workers
from dibr_engine.view import Picture


def score(
    test: Name,
    truth: Name,
    *,
    mask: Name | None = None,
    depth_kind: DepthKind | None = None,
    invalid: float | None = None,
    equirectangular: bool = False,
    yuv: str | None = None,
    frames: Frames = None,
    workers: int | None = None,
) -> "Score":
    """Plan the scoring of files. Iterate it for a report's row per frame, or `save` it for the pooled figures.

    `test`, `truth` and `mask` are each a video, a picture, a folder of pictures or a pattern. The mask's white pixels
    are the holes. With a `depth_kind` or an `invalid` value, the files are depth, as `repair_depth` describes it.
    `equirectangular` pictures, from pole to pole, get WS-PSNR too.
    `yuv` gives raw files their format, as in `open_scene`.

    >>> score("theirs.mkv", "cam4.mkv").save(report="theirs.html")["theirs.mkv"]["iv_psnr"]  # doctest: +SKIP
    """
    raw, raw_mask = given(yuv)
    clips = [open_clip(Path(test), raw), open_clip(Path(truth), raw)]
    clips += [] if mask is None else [open_mask(Path(mask), raw_mask)]
    reader = Reader(clips, frames, None)
    for clip in clips[1:]:
        reader.require_all_used(clip)
    is_depth = depth_kind is not None or invalid is not None
    rules = SensorRules(depth_kind or "metric", invalid) if is_depth else None
    return Score(reader, rules, equirectangular, Workers(workers).count)


class Score:
    def __init__(self, reader: Reader, depth: SensorRules | None, panorama: bool, workers: int) -> None:
        self._reader, self._depth, self._workers, self.frames = reader, depth, workers, reader.frames
        self._name, self._panorama = name_of(reader.inputs[0].path), panorama

    def __iter__(self) -> Iterator[Row]:
        return (entry.row for entry in self._entries())

    def save(
        self,
        *,
        report: Name | Sequence[Name] = (),
        overwrite: bool = False,
        progress: Callable[[float], object] = ignore_progress,
        command: str | None = None,
    ) -> Figures:
        """Score every frame, and write any reports. Returns the pooled figures under the test's name."""
        paths, pool = [clip.path for clip in self._reader.inputs], Pool()
        settings = {
            "command": "score",
            "name": self._name,
            **dict(zip(("test", "truth", "mask"), paths, strict=False)),
            **({"depth_kind": self._depth.depth_kind, "invalid": self._depth.invalid} if self._depth else {}),
            "frames": [self.frames.start, self.frames.stop],
            "command_line": command,
        }
        with Staging(paths, self.frames, overwrite=overwrite) as staging, closing(self._entries()) as entries:
            reports = Reports(staging, [(path, None) for path in paths_of(report)], settings)
            for done, entry in enumerate(entries, 1):
                pool.add(entry.metrics)
                reports.add([entry])
                progress(done)
            views = {self._name: pool.figures}
            reports.end({"views": views})
        return views

    def _entries(self) -> Generator[Entry]:
        history, shots = History(), Shots()
        with Workers(self._workers) as workers:
            for entry in workers.map(self._entry, self._reader.read([], self.frames)):
                if entry.evidence and isinstance(entry.evidence.truth, Picture):
                    entry = replace(entry, shot=shots.number(entry.evidence.truth))
                history.add(entry)
                yield entry

    def _entry(self, instant: Instant) -> Entry:
        clips, stored = self._reader.inputs, instant.inputs
        images: list[Any] = [each.gray() if self._depth else each.color() for each in stored[:2]]
        test, truth = images
        holes = read_mask(clips[2], stored[2], test.size) if clips[2:] else None
        with about(clips[1].path):
            if self._depth:
                metrics, evidence = assess_depth(test, holes, truth, self._depth.coding)
            else:
                camera = Camera.equirectangular(np.eye(3, 4), test.size) if self._panorama else None
                metrics, evidence = assess(test, holes, truth, camera)
        return Entry(instant.number, instant.time, 0, self._name, every_figure(metrics), evidence)
