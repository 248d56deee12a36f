"""The .npz files of priors and checkpoints. They hold plain arrays, and nothing in them is ever unpickled."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dibr_engine import Array, DibrError, about
from dibr_fillers.foe.whole_file import whole_file

FORMAT_VERSION = 1
MOST_BYTES = 1 << 20  # Unpacked. A prior takes 5 kB.
_DAMAGED = zipfile.BadZipFile, zlib.error, RuntimeError, KeyError, ValueError, TypeError, EOFError, MemoryError


def read_archive(path: Path, kind: str, names: Sequence[str]) -> dict[str, Array]:
    with about(path):
        try:
            with zipfile.ZipFile(path) as file:
                if sum(entry.file_size for entry in file.infolist()) > MOST_BYTES:
                    raise DibrError(f"holds over {MOST_BYTES} bytes, which no {kind} does")
            with np.load(path, allow_pickle=False) as arrays:
                if (found := str(arrays["kind"])) != kind:
                    raise DibrError(f"is a {found}, not a {kind}")
                if (version := int(arrays["format_version"])) != FORMAT_VERSION:
                    raise DibrError(f"is in format version {version}, and this dibr-engine reads {FORMAT_VERSION}")
                return {name: arrays[name] for name in names}
        except _DAMAGED as error:
            raise DibrError(f"damaged, or not a {kind} from `dibr train-prior`") from error


def write_archive(path: Path, kind: str, **arrays: Any) -> None:
    with whole_file(path) as file:
        np.savez(file, kind=kind, format_version=FORMAT_VERSION, **arrays)
