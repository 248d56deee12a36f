"""The files that a job is saved to."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dibr_engine.errors import DibrError, about
from dibr_engine.io.clip import Playback
from dibr_engine.io.encoding import CONTAINER_ENDINGS, Encoding
from dibr_engine.io.names import Pattern
from dibr_engine.io.raw_writer import STANDARD_OUTPUT, warn_of_uneven_timing
from dibr_engine.io.staging import Staging
from dibr_engine.io.writing import Content, require_writable
from dibr_engine.jobs.piece_files import ImageMaker, PieceFiles, Track, frames_of
from dibr_engine.quality.figures import Metrics
from dibr_engine.reports.files import Reports
from dibr_engine.reports.record import replayed
from dibr_engine.reports.rows import Row
from dibr_engine.reports.summary import Pool

VIEW = "{view}"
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
    paths: Mapping[Content, Naming]
    reports: Sequence[Path]

    def __post_init__(self) -> None:
        if list(self.paths.values()).count(STANDARD_OUTPUT) > 1:
            raise DibrError("only one output can go to standard output")
        for content, name in self.paths.items():
            for path in paths_in(name):
                require_writable(path, content, len(self.frames))
                if content == "color":
                    self.encoding.require_suited(path)
            if isinstance(name, Path) and VIEW not in str(name) and len(self.targets) > 1 and not self.packed:
                raise DibrError(f"{name}: there are {len(self.targets)} views, so the name needs {VIEW} in it")

    @property
    def settings(self) -> dict[str, object]:
        """What decides the contents of a piece. The tracks are added after the last."""
        folder = paths_in(next(iter(self.paths.values())))[0].parent.resolve()

        def seen_from_first(name: Naming) -> list[str]:
            return [
                Path(os.path.relpath(path.parent.resolve() / path.name, folder)).as_posix() for path in paths_in(name)
            ]

        return {
            "outputs": {content: seen_from_first(name) for content, name in self.paths.items()},
            "reports": [each for name in self.reports for each in seen_from_first(name)],
            "first_number": self.first_number,
            "codec": self.encoding.codec,
            "quality": self.encoding.quality,
        }

    def expand(self, name: Naming) -> list[tuple[Path, str | None]]:
        """The files that a name stands for, each with its one target or None."""
        if not isinstance(name, Path):
            return [(path, target) for target, path in name.items()]
        if VIEW not in str(name):
            return [(name, None)]
        # A camera's name must not lead out of the folder.
        return [(Path(str(name).replace(VIEW, re.sub(r"[^\w@+.-]|^\.", "_", each))), each) for each in self.targets]


class Outputs:
    """Pictures, masks, depth and reports, all of which `staging` holds back until the job has succeeded."""

    def __init__(self, staging: Staging, job: Destination, settings: Row) -> None:
        self._job, self._joiners = job, {}
        tracks = [
            _track(staging, job, path, content, target)
            for content, name in job.paths.items()
            for path, target in job.expand(name)
        ]
        self._reports = Reports(staging, [each for name in job.reports for each in job.expand(name)], settings)
        self.files = PieceFiles(tracks, job.frames, job.playback, job.image, self._reports.page_views)
        for number, track in enumerate(tracks):
            if track.path.suffix.lower() in CONTAINER_ENDINGS:
                from dibr_engine.io.joining import Joiner

                with about(track.path):
                    joiner = Joiner(track.staged, job.playback, track.encoding, excerpt=job.frames.start > 0)
                staging.close_at_exit(track.path, joiner.close)
                self._joiners[number] = joiner

    def join(self, pieces: Sequence[Path]) -> dict[str, Metrics]:
        """Returns each view's mean figures."""
        self.files.require_one_form(pieces)
        for number, track in enumerate(self.files.tracks):
            with about(track.path):
                if joiner := self._joiners.get(number):
                    parts = ((track.piece(piece, number), list(frames_of(piece).values())) for piece in pieces)
                    joiner.join(part for part in parts if part[1])
                elif track.path == STANDARD_OUTPUT or track.path.suffix.lower() == ".y4m":
                    frames = (frame for piece in pieces for frame in frames_of(piece).items())
                    warn_of_uneven_timing(track.path, frames, self._job.playback.rate)
        pools = {target: Pool() for target in self._job.targets}
        for entries in replayed(pieces, {}):
            for entry in entries:
                pools[entry.view].add(entry.metrics)
            self._reports.add(entries)
        views = {target: pool.figures for target, pool in pools.items()}
        self._reports.end({"views": views})
        return views


def _track(staging: Staging, job: Destination, path: Path, content: Content, target: str | None) -> Track:
    staged = path if path == STANDARD_OUTPUT else staging.claim(path)
    views, encoding = len(job.targets), job.encoding if content == "color" else Encoding()
    if target is None:
        views = 1
    else:  # One view alone has no layout.
        encoding = replace(encoding, layout=None)
    return Track(path, staged, content, target, encoding, views, job.first_number if Pattern.parse(path) else 0)
