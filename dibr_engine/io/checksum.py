"""Checksums, which tell whether an input is still what a piece of work was made from."""

from collections.abc import Iterable
from pathlib import Path

from xxhash import xxh3_64

from dibr_engine.errors import about

_CHUNK = 1 << 20


def checksum_of(parts: Iterable[bytes | memoryview]) -> bytes:
    total = xxh3_64()
    for part in parts:
        total.update(part)
    return total.digest()


def file_checksum(path: Path, start: int = 0, stop: int | None = None) -> bytes:
    """Of the bytes from `start` up to `stop`."""
    with about(path), path.open("rb") as file:
        stop = path.stat().st_size if stop is None else stop
        return checksum_of(file.read(min(_CHUNK, stop - place)) for place in range(file.seek(start), stop, _CHUNK))
