"""Reports that are written as the frames come: JSON Lines and CSV."""

import csv
import json
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any, Protocol, TextIO

import cv2

from dibr_engine.quality.history import Entry

FORMAT_VERSION = 1
_LIBRARIES = ("dibr-engine", "numpy", "numba", "av")
_FORMULA_STARTS = tuple("=+-@")
Row = Mapping[str, Any]


class Report(Protocol):
    def add(self, entries: Sequence[Entry]) -> None:
        """Entries of one frame. Those that show the same view by several fillers come together."""

    def end(self, summary: Row) -> None: ...


def header(settings: Row) -> Row:
    versions = {name: version(name) for name in _LIBRARIES}
    versions |= {"opencv": cv2.__version__, "python": platform.python_version()}
    return {"type": "header", "format_version": FORMAT_VERSION, "versions": versions, **settings}


class JsonLines:
    def __init__(self, file: TextIO, header: Row) -> None:
        self._file = file
        self._write(header)

    def add(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self._write(entry.row)

    def end(self, summary: Row) -> None:
        self._write({"type": "summary", **summary})

    def _write(self, row: Row) -> None:
        self._file.write(json.dumps(row, allow_nan=False, default=str) + "\n")


class Csv:
    """A line of names, and then the rows alone, so that any program loads it as a table."""

    def __init__(self, file: TextIO, header: Row | None = None) -> None:
        self._writer, self._named = csv.writer(file), False

    def add(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self.write(entry.row)

    def end(self, summary: Row) -> None:
        pass

    def write(self, row: Row) -> None:
        if not self._named:
            self._writer.writerow(row)
            self._named = True
        self._writer.writerow(map(_cell, row.values()))


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return int(value) if isinstance(value, bool) else value
