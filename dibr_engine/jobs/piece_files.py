"""Writing one segment. Compressed video goes into its piece, and all else to its place in the staged output."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from dibr_engine.errors import DibrError, about
from dibr_engine.io.clip import Playback
from dibr_engine.io.encoding import CONTAINER_ENDINGS, Encoding
from dibr_engine.io.staging import closer
from dibr_engine.io.writing import Content, Writer, open_writer
from dibr_engine.jobs.result import Result
from dibr_engine.quality.history import Entry
from dibr_engine.reports.record import Recorder
from dibr_engine.view import Gray, Picture

ImageMaker = Callable[[Content, Path, Sequence[Result]], Picture | Gray]  # What one file shows of some results.
Encoded = Sequence[tuple[int, Any]]  # By the number of a track.
_FRAMES = "frames.json"


@dataclass(frozen=True)
class Track:
    path: Path
    staged: Path
    content: Content
    target: str | None  # None for all of them, packed.
    encoding: Encoding
    views: int  # Of such files.
    first_number: int

    def piece(self, folder: Path, number: int) -> Path:
        ending = self.path.suffix.lower()
        return folder / f"{number}{ending}" if ending in CONTAINER_ENDINGS else self.staged


@dataclass(frozen=True)
class PieceFiles:
    """What each segment of a job writes."""

    tracks: Sequence[Track]
    frames: range  # Of the whole job.
    playback: Playback
    image: ImageMaker
    pages: Collection[str | None]

    def require_one_form(self, pieces: Sequence[Path]) -> None:
        usual = _notes(pieces[0])["forms"]
        for piece in pieces[1:]:
            for track, form, first in zip(self.tracks, _notes(piece)["forms"], usual, strict=True):
                if form and form != first:
                    raise DibrError(
                        f"{track.path}: from frame {min(frames_of(piece))} on, the pictures or their encoder differ"
                        f" from those before ({form}, not {first}); use the input or version that the job began with,"
                        f" or delete {pieces[0].parent} to start anew"
                    )

    @contextmanager
    def opened(self, frames: range, folder: Path) -> Iterator["PieceWriter"]:
        with ExitStack() as stack:
            writers, name = [], self.tracks[0].path
            for number, track in enumerate(self.tracks):
                with about(track.path):
                    path, skipped = track.piece(folder, number), frames.start - self.frames.start
                    writers.append(open_writer(path, self.playback, track.views, track.encoding, skipped))
                stack.push(closer(track.path, writers[-1].close))
            with about(name):
                recorder = Recorder(folder, self.pages, len(self.frames))
            stack.push(closer(name, recorder.close))
            yield PieceWriter(self, folder, writers, recorder)


class PieceWriter:
    def __init__(self, files: PieceFiles, folder: Path, writers: Sequence[Writer], recorder: Recorder) -> None:
        self._tracks, self._image, self._folder = files.tracks, files.image, folder
        self._writers, self._recorder = writers, recorder
        self.times: dict[int, str] = {}  # By frame.

    def encode(self, group: Sequence[Result]) -> Encoded:
        """Safe to call from several threads."""
        encoded = []
        for number, track in enumerate(self._tracks):
            if results := [result for result in group if track.target in (None, result.target)]:
                with about(track.path):
                    image = self._image(track.content, track.path, results)
                    encoded.append((number, self._writers[number].encode(image)))
        return encoded

    def write(self, encoded: Encoded, entries: Sequence[Entry]) -> None:
        frame, time = entries[0].frame, entries[0].time
        self.times[frame] = str(time)
        for number, data in encoded:
            with about(self._tracks[number].path):
                self._writers[number].write(self._tracks[number].first_number + frame, time, data)
        with about(self._tracks[0].path):
            self._recorder.add(entries)

    def finish(self) -> dict[Path, int]:
        """Returns the files outside the piece, and the size that each has reached."""
        files: dict[Path, int] = {}
        for track, writer in zip(self._tracks, self._writers, strict=True):
            with about(track.path):
                files |= writer.finish()
        with about(self._tracks[0].path):
            self._recorder.finish({})
            notes = {"times": self.times, "forms": [writer.form for writer in self._writers]}
            (self._folder / _FRAMES).write_text(json.dumps(notes))
        return files


def frames_of(piece: Path) -> dict[int, Fraction]:
    """The time of each."""
    return {int(frame): Fraction(time) for frame, time in _notes(piece)["times"].items()}


def _notes(piece: Path) -> Any:
    with about(f"{piece} is damaged; delete it and run again", ValueError):
        return json.loads((piece / _FRAMES).read_bytes())
