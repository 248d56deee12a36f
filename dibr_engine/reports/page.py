"""The report as one HTML file that needs no network. Tables are plain HTML; assets/*.js draws the rest from JSON."""

import base64
import hashlib
import html
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import Any, TextIO

import cv2

from dibr_engine.arrays import Array
from dibr_engine.quality.figures import FIGURES
from dibr_engine.quality.history import Entry
from dibr_engine.reports.columns import Columns
from dibr_engine.reports.curves import charts
from dibr_engine.reports.gallery import Gallery
from dibr_engine.reports.rows import Row
from dibr_engine.reports.snapshot import Shots, Snapshot
from dibr_engine.reports.summary_tables import difference_table, figure_table, ranking_table, scene_table
from dibr_engine.reports.tables import Table
from dibr_engine.reports.watch_list import watch_list

_PICTURE_BYTES = 14_000_000
_JPEG = cv2.IMWRITE_JPEG_QUALITY, 88
_MOST_PAIRED = 16  # Fillers in the table of all their differences.
_SCRIPTS = ("dom.js", "charts.js", "frames.js")


class Page:
    def __init__(self, file: TextIO, header: Row) -> None:
        self._file, self._header, self._columns = file, header, Columns()
        self._jobs: list[Row] = list(header.get("scenes", {"": header}).values())
        self.gallery = Gallery(max(job["frames"][1] - job["frames"][0] for job in self._jobs))

    def add(self, entries: Sequence[Entry]) -> None:
        for entry in entries:
            self._columns.add(entry)
        for _, view in itertools.groupby(entries, lambda entry: entry.view):
            self.gallery.offer(list(view))

    def end(self, summary: Row) -> None:
        rows = summary.get("ranking") or [{"filler": name, **each} for name, each in summary["views"].items()]
        failed = {row["filler"] for row in rows if row.get("failure")}
        data = {
            "figures": {key: asdict(figure) | {"heading": figure.heading} for key, figure in FIGURES.items()},
            "names": [row["filler"] for row in rows],
            "means": [{key: row[key] for key in ("filler", *FIGURES)} for row in rows if row.get("rank")],
            "rankBy": summary.get("rank_by"),
            "comfort": self._jobs[0].get("comfort"),
            "charts": charts(self._columns),
            "worst": list(self._worst(rows)),
            "meanOf": self.gallery.fillers,
        }
        watch, script = watch_list(self._columns, failed), "".join(map(_asset, _SCRIPTS))
        page = Template(_asset("page.html")).substitute(
            title=html.escape(self._title()),
            style=_asset("page.css"),
            summary=_summary(summary),
            watch=f"<h2>Frames to look at</h2>{watch.html()}" if watch.rows else "",
            origin=self._origin(),
            # Without a "<", nothing in it can end the element that holds it.
            data=json.dumps(data, allow_nan=False, separators=(",", ":")).replace("<", r"\u003c"),
            script=script,
            digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        self._file.write(page)

    def _title(self) -> str:
        subjects = list(self._header.get("scenes", [])) or [self._header["name"]]
        subject = ", ".join(subjects) if len(subjects) <= 3 else f"{len(subjects)} scenes"
        return f"dibr {self._header['command']}: {subject}"

    def _origin(self) -> str:
        command, versions = self._header.get("command_line"), self._header["versions"]
        settings = json.dumps(self._header, indent=2, default=str, ensure_ascii=False)
        return (
            (f'<pre id="command">{html.escape(command)}</pre>' if command else "")
            + f'<p class="note">{html.escape(", ".join(f"{name} {number}" for name, number in versions.items()))}</p>'
            + f"<details><summary>Inputs and resolved options</summary><pre>{html.escape(settings)}</pre></details>"
        )

    def _worst(self, rows: Sequence[Row]) -> Iterator[dict[str, Any]]:
        left = _PICTURE_BYTES
        for snapshot, reasons in self.gallery.worst.items():
            place = [*[snapshot.scene] * (len(self._jobs) > 1), snapshot.view, f"frame {snapshot.frame}"]
            card = _card(snapshot, rows) | {"title": ", ".join(map(str, place)), "reasons": reasons}
            if (left := left - len(json.dumps(card))) < 0:
                return
            yield card


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


def _summary(summary: Row) -> str:
    if "ranking" not in summary:
        views = summary["views"]
        return figure_table(["View"], [[name] for name in views], list(views.values())).html()
    ranked = [row for row in summary["ranking"] if row["rank"]]
    more: dict[str, Table] = {}
    if ranked:
        more["Every figure"] = figure_table(["Filler"], [[row["filler"]] for row in ranked], ranked)
    if 1 < len(ranked) <= _MOST_PAIRED:
        more["Every difference"] = difference_table(summary)
    if ranked and len(ranked[0]["scenes"]) > 1:
        more["Every scene"] = scene_table(summary)
    folded = (f"<details><summary>{title}</summary>{table.html()}</details>" for title, table in more.items())
    return ranking_table(summary).html() + "".join(folded)


def _card(snapshot: Snapshot, rows: Sequence[Row]) -> dict[str, Any]:
    return {
        "size": snapshot.size,
        "boxes": snapshot.boxes,
        "largeError": float(f"{snapshot.large_error:.3g}"),
        "given": bool(snapshot.holes) + bool(snapshot.truth),
        "panels": [
            {"name": name, "pictures": _addresses(shots), "errors": errors and _addresses(errors)}
            for name, shots, errors in snapshot.panels(rows)
        ],
    }


def _addresses(shots: Shots) -> list[str]:
    """Crops are for a close look, so they lose nothing."""
    kinds = [("jpeg", _JPEG), *[("png", ())] * (len(shots) - 1)]
    return [_address(rgb, *kind) for rgb, kind in zip(shots, kinds, strict=True)]


def _address(rgb: Array, kind: str, options: Sequence[int]) -> str:
    data = cv2.imencode(f".{kind}", rgb[..., ::-1], options)[1].data
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
