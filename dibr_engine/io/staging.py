"""Outputs appear under their names only when the whole job has succeeded."""

import contextlib
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from dibr_engine.errors import DibrError, about
from dibr_engine.io.names import Pattern

# In a job's folder: the outputs, the work that is worth keeping, and the work under way.
_FILES, DONE, SCRATCH = "files", "done", "scratch"
_MOVING = "moving"  # This file is there while outputs are being given their names.
_LOCK = "lock"


class Staging:
    """Hidden folders beside the outputs. Leaving the `with` block moves their files out.

    An error deletes them, unless there is something in DONE. A later run with the same first output and `label` then
    finds them as they were. `inputs` are files, patterns and folders of pictures, none of which may be replaced.
    """

    def __init__(self, inputs: Sequence[Path], frames: range, *, overwrite: bool, label: str = "job") -> None:
        self._inputs, self._frames, self.overwrite, self._label = inputs, frames, overwrite, label
        self.durable = False  # Whether the outputs must be on the disk before what they were made from is deleted.
        self._claimed: list[Path] = []
        self._names: set[Path] = set()
        self._homes: dict[Path, Path] = {}  # By the folder of some outputs. The first holds the lock.
        self._created: list[Path] = []
        self._locks, self._stack = contextlib.ExitStack(), contextlib.ExitStack()
        self._stack.enter_context(self._locks)
        self._stack.push(self._settle)

    def __enter__(self) -> Self:
        return self

    @property
    def name(self) -> Path | None:
        """The first output."""
        return next(iter(self._claimed), None)

    @property
    def _home(self) -> Path:
        return next(iter(self._homes.values()))

    def claim(self, path: Path) -> Path:
        """Check that `path`, a file or a pattern, may be written, and return the name to write to for now."""
        if not self._names.isdisjoint(names := self._first_and_last(path)):
            raise DibrError(f"{path}: named for two outputs")
        self._claimed.append(path)
        self._names |= names
        if (folder := path.parent.resolve()) not in self._homes:
            self._open_home(folder, path)
        files = self._homes[folder] / _FILES
        if (self._home / _MOVING).exists():  # An earlier run ended in the middle of that.
            for file in _existing(path, self._frames):
                if not (files / file.name).exists():
                    file.rename(files / file.name)
        self._require_free(path)
        return files / path.name

    def _open_home(self, folder: Path, path: Path) -> None:
        first = self._claimed[0]
        key = zlib.crc32(os.fsencode(os.path.relpath(first.parent.resolve() / first.name, folder)))
        hidden = folder / f".dibr-unfinished-{re.sub(r'[^A-Za-z0-9.]+', '_', first.name)[:40]}-{key:08x}"
        with about(path.parent):
            self._created += reversed([parent for parent in (folder, *folder.parents) if not parent.exists()])
            hidden.mkdir(parents=True, exist_ok=True)
        with about(path):
            if not self._homes:
                try:
                    self._locks.enter_context(FileLock(hidden / _LOCK, timeout=0, thread_local=False))
                except Timeout:
                    raise DibrError("another run is writing it") from None
            self._homes[folder] = home = hidden / self._label
            for each in hidden.glob("*/"):
                kept = _has_work(self._home.with_name(each.name))
                shutil.rmtree(each / SCRATCH if kept else each, ignore_errors=True)
            (home / _FILES).mkdir(parents=True, exist_ok=True)

    @contextlib.contextmanager
    def resumed(self) -> Iterator[Path]:
        """The job's folder, once every name is claimed."""
        (self._home / _MOVING).unlink(missing_ok=True)
        yield self._home

    def close_at_exit(self, path: Path, close: Callable[[], None]) -> None:
        self._stack.push(closer(path, close))

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def _settle(self, failure: type[BaseException] | None, *_: object) -> None:
        if not self._homes:
            return
        shutil.rmtree(self._home / SCRATCH, ignore_errors=True)
        if not failure:
            self._publish()
        elif _has_work(self._home):
            return
        self._clear(every_job=self.overwrite and not failure)

    def _publish(self) -> None:
        """From here on the work is done, so a failure leaves it where it is."""
        with about(f"the finished files are in {self._home / _FILES}, and could not be moved"):
            for path in self._claimed:
                self._require_free(path)
            moves = {
                file: folder / file.name for folder, home in self._homes.items() for file in (home / _FILES).iterdir()
            }
            if self.durable:
                (self._home / _MOVING).touch()
                flush([*moves, self._home / _MOVING])
            for file, name in moves.items():
                file.replace(name)
            if self.durable:
                flush(moves.values())

    def _clear(self, *, every_job: bool) -> None:
        """The first home goes last, its pieces all at once, so that a run that ends here leaves a whole job or none."""
        for home in reversed(self._homes.values()):
            for each in home.parent.glob("*/") if every_job else [home]:
                with contextlib.suppress(OSError):
                    (each / DONE).rename(each / SCRATCH)
                shutil.rmtree(each, ignore_errors=True)
            with contextlib.suppress(OSError):
                (home.parent / _LOCK).unlink(missing_ok=True)
                home.parent.rmdir()
        for folder in reversed(self._created):
            with contextlib.suppress(OSError):
                folder.rmdir()

    def _first_and_last(self, path: Path) -> set[Path]:
        pattern, ends = Pattern.parse(path), (self._frames[0], self._frames[-1])
        return {path.parent.resolve() / (pattern.name(number) if pattern else path.name) for number in ends}

    def _require_free(self, path: Path) -> None:
        taken = list(_existing(path, self._frames))
        if not taken:
            return
        inputs = {_identity(file) for source in self._inputs for file in _input_files(source)}
        for file in taken:
            if file.is_dir():
                raise DibrError(f"{file}: is a folder; name a file in it, or a pattern such as %03d.png")
            if not file.is_file():
                raise DibrError(f"{file}: is a pipe or a device, which is never replaced; send -o - to it")
            if _identity(file) in inputs:
                raise DibrError(f"{file}: is an input, which is never replaced; choose another name")
        if not self.overwrite:
            raise DibrError(f"{taken[0]}: exists already; --overwrite replaces it")


def closer(path: Path, close: Callable[[], None]) -> Callable[..., None]:
    """For an `ExitStack` to push. After a failure, one in closing must not hide it."""

    def on_exit(failure: type[BaseException] | None, *_: object) -> None:
        with contextlib.suppress(Exception) if failure else about(path):
            close()

    return on_exit


def flush(paths: Iterable[Path]) -> None:
    """Return when they, and their names, would survive a power cut."""
    paths = list(paths)
    for path in *paths, *{path.parent for path in paths}:
        if path.is_file() or os.name == "posix":  # Windows cannot open a folder.
            descriptor = os.open(path, os.O_RDWR if path.is_file() else os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)


def _has_work(home: Path) -> bool:
    return any((home / DONE).glob("*"))


def _existing(path: Path, frames: range | None = None) -> Iterator[Path]:
    if pattern := Pattern.parse(path):
        numbers = (number for number in pattern.existing() if frames is None or number in frames)
        yield from (pattern.folder / pattern.name(number) for number in numbers)
    if path.exists():
        yield path


def _input_files(path: Path) -> Iterator[Path]:
    return (file for file in path.iterdir() if file.is_file()) if path.is_dir() else _existing(path)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
