"""The report files of one run."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from dibr_engine.errors import DibrError, about
from dibr_engine.io.names import Pattern
from dibr_engine.io.staging import Staging
from dibr_engine.quality.history import Entry
from dibr_engine.reports.page import Page
from dibr_engine.reports.rows import Csv, JsonLines, Report, Row, header

_KINDS: dict[str, Callable[[TextIO, Row], Report]] = {".jsonl": JsonLines, ".csv": Csv, ".html": Page}


def open_text(staging: Staging, path: Path) -> TextIO:
    """A file's name need not be valid Unicode, and may still have to be written into one."""
    staged = staging.claim(path)
    with about(path):
        file = staged.open("w", encoding="utf-8", errors="backslashreplace", newline="")
    staging.close_at_exit(path, file.close)
    return file


class Reports:
    """Each of `paths` comes with the one view that it is for, or with None for all of them."""

    def __init__(self, staging: Staging, paths: Sequence[tuple[Path, str | None]], settings: Row) -> None:
        self._reports: list[tuple[Path, str | None, Report]] = []
        for path, view in paths:
            if path.suffix.lower() not in _KINDS or Pattern.parse(path):
                raise DibrError(f"{path}: a report is one file whose name ends in {' '.join(_KINDS)}")
            file = open_text(staging, path)
            with about(path):
                self._reports.append((path, view, _KINDS[path.suffix.lower()](file, header(settings))))

    def add(self, entries: Sequence[Entry]) -> None:
        for path, view, report in self._reports:
            with about(path):
                report.add([entry for entry in entries if view in (None, entry.view)])

    def end(self, summary: Row) -> None:
        for path, view, report in self._reports:
            with about(path):
                report.end(summary if view is None else {"views": {view: summary["views"][view]}})

    @property
    def pages(self) -> list[Page]:
        return [report for _, _, report in self._reports if isinstance(report, Page)]

    @property
    def page_views(self) -> set[str | None]:
        return {view for _, view, report in self._reports if isinstance(report, Page)}
