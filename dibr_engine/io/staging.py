"""Outputs appear under their names only when the whole job has succeeded."""

import contextlib
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from dibr_engine.errors import DibrError, about
from dibr_engine.io.names import Pattern


class Staging:
    """Hidden folders beside the outputs. Leaving the `with` block moves their files out, or on an error deletes them.

    `inputs` are files, patterns and folders of pictures, none of which may be replaced.
    """

    def __init__(self, inputs: Sequence[Path], frames: range, *, overwrite: bool) -> None:
        self._inputs, self._frames, self._overwrite = inputs, frames, overwrite
        self._claimed: list[Path] = []
        self._names: set[Path] = set()
        self._hidden: dict[Path, Path] = {}
        self._created: list[Path] = []
        self._stack = contextlib.ExitStack()
        self._stack.push(self._settle)

    def __enter__(self) -> Self:
        return self

    def claim(self, path: Path) -> Path:
        """Check that `path`, a file or a pattern, may be written, and return the name to write to for now."""
        if not self._names.isdisjoint(names := self._first_and_last(path)):
            raise DibrError(f"{path}: named for two outputs")
        self._require_free(path)
        self._claimed.append(path)
        self._names |= names
        folder = path.parent.resolve()
        if folder not in self._hidden:
            with about(path.parent):
                self._created += reversed([parent for parent in (folder, *folder.parents) if not parent.exists()])
                folder.mkdir(parents=True, exist_ok=True)
                self._hidden[folder] = Path(tempfile.mkdtemp(prefix=".dibr-unfinished-", dir=folder))
        return self._hidden[folder] / path.name

    def close_at_exit(self, path: Path, close: Callable[[], None]) -> None:
        def on_exit(failure: type[BaseException] | None, *_: object) -> None:
            # After a failure, one in closing must not hide it.
            with contextlib.suppress(Exception) if failure else about(path):
                close()

        self._stack.push(on_exit)

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def _settle(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure:
            for hidden in self._hidden.values():
                shutil.rmtree(hidden, ignore_errors=True)
            for folder in reversed(self._created):
                with contextlib.suppress(OSError):
                    folder.rmdir()
            return
        # From here on the work is done, so a failure leaves it where it is.
        for folder, hidden in self._hidden.items():
            with about(f"the finished files are in {hidden}, and could not be moved"):
                for path in self._claimed:
                    if path.parent.resolve() == folder:
                        self._require_free(path)
                for file in list(hidden.iterdir()):
                    file.replace(folder / file.name)
                hidden.rmdir()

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
        if not self._overwrite:
            raise DibrError(f"{taken[0]}: exists already; --overwrite replaces it")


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
