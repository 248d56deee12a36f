"""NumPy's .npy and .npz files, with one depth picture or a whole video's. They are read a frame at a time."""

import math
import threading
import zipfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import IO

import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import require_size
from dibr_engine.errors import DibrError, about
from dibr_engine.io.checksum import checksum_of
from dibr_engine.io.clip import Playback, Stored
from dibr_engine.io.gray import as_gray, no_color
from dibr_engine.view import Gray

_PARSING = threading.Lock()  # NumPy reads a header with Python's parser, which in 3.11 fails if threads share it.
_KEYS = ("depths", "depth", "disparity", "disparities")  # In an archive that holds several arrays.
_DAMAGED = (ValueError, OverflowError, EOFError, TokenError, zipfile.BadZipFile, zlib.error, NotImplementedError)


class StackClip:
    """Only the header and the bytes are read, so nothing is ever unpickled."""

    playback: Playback | None = None
    first_number: int | None = None
    tracks: Sequence[str] = ()

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._open() as (file, size):
            version = np.lib.format.read_magic(file)
            header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
            with _PARSING:
                stored, fortran, self._dtype = header(file)
            shape = [side for side in stored if side != 1] if len(stored) > 2 else list(stored)
            rank = 3 if len(shape) > 2 and shape[-1] == 3 else 2
            if self._dtype.kind not in "buif" or len(shape) - rank not in (0, 1) or min(shape) < 1:
                raise DibrError(f"depth is an (H, W) or (N, H, W) array of numbers, not {stored} {self._dtype}")
            self._count, self._shape = math.prod(shape[:-rank]), shape[-rank:]
            self._start, self._bytes = file.tell(), math.prod(self._shape) * self._dtype.itemsize
            self._transposed = fortran
            if size < self._start + self._count * self._bytes:
                raise DibrError("truncated")
            if fortran and self._count > 1:
                raise DibrError("is in Fortran order, which interleaves its frames; save np.ascontiguousarray of it")
            require_size((self._shape[1], self._shape[0]))

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], int]]:
        with about(self.path), ExitStack() as stack:
            try:
                if self.path.suffix.lower() == ".npy":
                    yield stack.enter_context(self.path.open("rb")), self.path.stat().st_size
                else:
                    archive = stack.enter_context(zipfile.ZipFile(self.path))
                    member = _depth_member(archive)
                    yield stack.enter_context(archive.open(member)), member.file_size
            except _DAMAGED as error:
                raise DibrError("truncated, damaged or not an array of numbers") from error

    def count(self, limit: int | None = None) -> int:
        return min(self._count, limit or self._count)

    def times(self, limit: int | None = None) -> Sequence[Fraction]:
        return ()

    def read(self, frames: Sequence[int]) -> Generator[Stored]:
        for data in self._stored(frames):
            values = np.frombuffer(data, self._dtype).reshape(self._shape, order="F" if self._transposed else "C")
            yield Stored(None, partial(no_color, self.path), partial(self._gray, values))

    def checksum(self, frames: range) -> bytes:
        return checksum_of(self._stored(frames))

    def _stored(self, frames: Sequence[int]) -> Iterator[bytes]:
        with self._open() as (file, _):
            for number in (number for number in frames if number < self._count):
                file.seek(self._start + number * self._bytes)
                if len(data := file.read(self._bytes)) < self._bytes:
                    raise DibrError(f"truncated in frame {number}")
                yield data

    def _gray(self, values: Array) -> Gray:
        with about(self.path):
            return as_gray(np.array(values, values.dtype.newbyteorder("="), order="C"))


def _depth_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    members = {info.filename.removesuffix(".npy").lower(): info for info in archive.infolist()}
    found = list(members) if len(members) == 1 else [key for key in _KEYS if key in members]
    if not found:
        raise DibrError(f"has no array named {' or '.join(_KEYS[:2])}, only: {', '.join(members)[:200] or 'none'}")
    if members[found[0]].flag_bits & 1:
        raise DibrError("is encrypted")
    return members[found[0]]
