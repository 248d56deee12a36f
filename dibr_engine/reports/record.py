"""A segment's share of the reports, stored until the job ends: its rows, and pictures of its worst frames."""

import base64
import functools
import itertools
import json
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.errors import about
from dibr_engine.quality.history import Entry, every_figure
from dibr_engine.reports.gallery import Gallery
from dibr_engine.reports.snapshot import CROP, Recorded, Snapshot

_ROWS, _NOTES = "rows.jsonl", "notes.json"
_JPEG = cv2.IMWRITE_JPEG_QUALITY, 97, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
_DAMAGED = ValueError, KeyError, TypeError, cv2.error


class Recorder:
    """`pages` holds the view of each HTML report, or None for one of all views. `length` is the whole job's."""

    def __init__(self, folder: Path, pages: Iterable[str | None], length: int) -> None:
        self._folder, self._galleries = folder, {view: Gallery(length) for view in pages}
        self._rows = (folder / _ROWS).open("w")

    def add(self, entries: Sequence[Entry]) -> None:
        rows = [
            {"frame": each.frame, "time": str(each.time), "view": each.view, "filler": each.filler, "scene": each.scene}
            | {"had_truth": each.scored, "metrics": {k: v for k, v in each.metrics.items() if v is not None}}
            for each in entries
        ]
        self._rows.write(json.dumps(rows, default=lambda value: value.item()) + "\n")
        for view, shown in itertools.groupby(entries, lambda entry: entry.view):
            group = list(shown)
            for page in self._galleries.keys() & {view, None}:
                self._galleries[page].offer(group)

    def finish(self, failures: Mapping[str, str]) -> None:
        kept = {(each.frame, each.view): each for gallery in self._galleries.values() for each in gallery.snapshots}
        for number, snapshot in enumerate(kept.values()):
            _snapshot_path(self._folder, number).write_text(json.dumps(vars(snapshot), default=_encoded))
        (self._folder / _NOTES).write_text(json.dumps({"failures": failures, "snapshots": list(kept)}))

    def close(self) -> None:
        self._rows.close()


def replayed(folders: Iterable[Path], failures: MutableMapping[str, str]) -> Iterator[Sequence[Entry]]:
    """The entries as they were added. A filler that failed joins `failures`, and has none in later segments."""
    for folder in folders:
        with about(f"{folder} is damaged; delete it and run again", *_DAMAGED), (folder / _ROWS).open() as lines:
            notes = json.loads((folder / _NOTES).read_bytes())
            paths = {tuple(key): _snapshot_path(folder, number) for number, key in enumerate(notes["snapshots"])}
            for line in lines:
                if entries := [_entry(row, paths) for row in json.loads(line) if row["filler"] not in failures]:
                    yield entries
            for filler, cause in notes["failures"].items():
                failures.setdefault(filler, cause)


def _entry(row: dict[str, Any], snapshots: Mapping[tuple[Any, ...], Path]) -> Entry:
    path = snapshots.get((row["frame"], row["view"]))
    row |= {"time": Fraction(row["time"]), "metrics": every_figure(row["metrics"])}
    return Recorded(**row, shot=0, evidence=None, snapshot=functools.partial(_loaded, path) if path else None)


def _snapshot_path(folder: Path, number: int) -> Path:
    return folder / f"snapshot-{number}.json"


def _encoded(rgb: Array) -> dict[str, list[str]]:
    """Crops lose nothing. The page shows the rest as JPEG anyway."""
    small = rgb.shape[1] <= CROP[0] and rgb.shape[0] <= CROP[1]
    data = cv2.imencode(".png" if small else ".jpg", rgb[..., ::-1], () if small else _JPEG)[1].data
    return {"": [base64.b64encode(data).decode()]}


def _decoded(value: dict[str, Any]) -> Any:
    if list(value) != [""] or not isinstance(text := value[""][0], str):
        return value
    return np.ascontiguousarray(cv2.imdecode(np.frombuffer(base64.b64decode(text), np.uint8), cv2.IMREAD_COLOR_RGB))


def _loaded(path: Path) -> Snapshot:
    with about(path, *_DAMAGED):
        snapshot = Snapshot(**json.loads(path.read_bytes(), object_hook=_decoded))
    return replace(snapshot, size=(snapshot.size[0], snapshot.size[1]))
