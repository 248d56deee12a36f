"""Bringing a job to its last piece, from wherever an earlier run left it."""

import json
import logging
import shutil
import tempfile
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dibr_engine.errors import DibrError, about
from dibr_engine.io.staging import DONE, SCRATCH, Staging, flush
from dibr_engine.resume.identity import Identity, difference
from dibr_engine.resume.pieces import Pieces, Progress, Work
from dibr_engine.resume.workers import Scheduler, made_by

_log = logging.getLogger(__name__)
FORMAT_VERSION = 1
_JOB = "job.json"


@contextmanager
def completed(
    work: Work, staging: Staging, identity: Identity | None, scheduler: Scheduler | None, progress: Progress
) -> Iterator[list[Path]]:
    """Make the pieces that are missing, and give the folders of all. Without an `identity`, none outlasts the run."""
    if scheduler is not None and identity is None:
        raise DibrError("a cluster needs outputs that are files, on storage that its workers share; name one with -o")
    with _pieces(work, staging, identity) as pieces:
        wanted = [index for index in range(len(work.segments)) if not pieces.folder(index).exists()]
        if done := _frames(work, range(len(work.segments))) - _frames(work, wanted):
            progress(done)
        try:
            for index in made_by(scheduler, pieces, wanted) if scheduler is not None else wanted:
                if scheduler is None:
                    pieces.make(index, lambda frames, before=done: progress(before + frames))  # type: ignore[misc]
                progress(done := done + _frames(work, [index]))
            pieces.trim()
            yield [pieces.folder(index) for index in range(len(work.segments))]
            pieces.require_inputs()  # Their sound has been read since.
        except BaseException as error:
            if pieces.lasting and (kept := _kept(pieces)):
                error.add_note(f"{_share(work, kept)} are kept: run the same command again to go on")
            raise


@contextmanager
def _pieces(work: Work, staging: Staging, identity: Identity | None) -> Iterator[Pieces]:
    """Only those that can be used are left in it."""
    with tempfile.TemporaryDirectory(prefix="dibr-") if identity is None else staging.resumed() as home:
        name = staging.name or Path(home)
        lasting = identity is not None and len(work.segments) > 1
        pieces = Pieces(work, name, Path(home, DONE), Path(home, SCRATCH, uuid.uuid4().hex), lasting)
        with about(name):
            pieces.done.mkdir(exist_ok=True)
            pieces.scratch.mkdir(parents=True)
            if identity is not None:
                _register(Path(home), identity, overwrite=staging.overwrite)
        _sift(pieces)
        staging.durable = lasting
        try:
            yield pieces
        finally:
            if not lasting:
                shutil.rmtree(pieces.done, ignore_errors=True)


def _register(home: Path, identity: Identity, *, overwrite: bool) -> None:
    """Another job's pieces for the same name stay until this one has finished."""
    if not any((home / DONE).iterdir()):
        for other in (
            () if overwrite else (each.parent for each in home.parent.glob(f"*/{_JOB}") if each.parent != home)
        ):
            raise DibrError(
                f"an unfinished job has other settings ({_differences(other / _JOB, identity)}); repeat its command to"
                " go on with it, or add --overwrite to start anew"
            )
        (home / _JOB).write_text(json.dumps({"format_version": FORMAT_VERSION, "job": identity}, indent=1))
    elif _stored(home / _JOB) != identity:
        raise DibrError(f"the unfinished job in {home} is damaged, or from a later version; delete it to start anew")


def _stored(path: Path) -> Identity | None:
    try:
        stored = json.loads(path.read_bytes())
        return dict(stored["job"]) if stored["format_version"] == FORMAT_VERSION else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _differences(path: Path, identity: Identity) -> str:
    old = _stored(path)
    return difference(old, identity) if old and old != identity else "it is damaged, or from a later version"


def _sift(pieces: Pieces) -> None:
    redone: Counter[str] = Counter()
    for index in _kept(pieces):
        if fault := pieces.fault(index):
            redone[fault] += _frames(pieces.work, [index])
            with about(pieces.name):
                pieces.folder(index).rename(pieces.scratch / str(index))
    for fault, frames in redone.items() if pieces.lasting else ():  # Other pieces have no checksum to go by.
        _log.warning("%s: %d frames are made again, because %s", pieces.name, frames, fault)
    if kept := _kept(pieces):
        _log.warning("%s: resuming, with %s done", pieces.name, _share(pieces.work, kept))
    if pieces.lasting:
        flush([pieces.done.with_name(_JOB)])


def _kept(pieces: Pieces) -> list[int]:
    return [index for index in range(len(pieces.work.segments)) if pieces.folder(index).exists()]


def _frames(work: Work, indices: Sequence[int]) -> int:
    return sum(len(work.segments[index].frames) for index in indices)


def _share(work: Work, indices: Sequence[int]) -> str:
    return f"{_frames(work, indices)} of {_frames(work, range(len(work.segments)))} frames"
