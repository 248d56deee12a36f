"""A snapshot's crops as one figure for a paper."""

import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.reports.rows import Row
from dibr_engine.reports.snapshot import Snapshot
from dibr_engine.reports.tables import printable

_ZOOM, _GAP, _CAPTION, _ACROSS = 3, 4, 34, 6
_FONT, _TEXT_SIZE = cv2.FONT_HERSHEY_SIMPLEX, 0.8


def contact_sheet(snapshot: Snapshot | None, rows: Sequence[Row]) -> bytes:
    """A PNG with a column for the holes, the truth and each filler, and a row for each crop."""
    panels = (
        snapshot.panels(rows) if snapshot else [("No view was filled", [np.full((1, 100, 3), 255, np.uint8)], None)]
    )
    columns = [_column(name, shots[1:] or shots) for name, shots, _ in panels]
    bands = -(-len(columns) // _ACROSS)
    across = -(-len(columns) // bands)
    columns += [np.full_like(columns[0], 255)] * (-len(columns) % across)
    sheet = np.vstack([np.hstack(columns[i : i + across]) for i in range(0, len(columns), across)])
    return cv2.imencode(".png", sheet[..., ::-1])[1].tobytes()


def _column(name: str, crops: list[Array]) -> Array:
    zoomed = (crop.repeat(_ZOOM, 0).repeat(_ZOOM, 1) for crop in crops)
    column = np.vstack([np.pad(crop, ((0, 2 * _GAP), (0, 0), (0, 0)), constant_values=255) for crop in zoomed])
    return captioned(name, column)


def captioned(name: str, rgb: Array) -> Array:
    """8-bit RGB under a line of text, with white at its sides."""
    tile = np.pad(rgb, ((_CAPTION, 0), (_GAP, _GAP), (0, 0)), constant_values=255)
    text = legible(name)
    size = _TEXT_SIZE * min(rgb.shape[1] / max(cv2.getTextSize(text, _FONT, _TEXT_SIZE, 1)[0][0], 1), 1)
    return cv2.putText(tile, text, (_GAP, _CAPTION - 9), _FONT, size, (0, 0, 0), 1, cv2.LINE_AA)


def legible(name: str) -> str:
    """In OpenCV's font."""
    return "".join(map(_spelled, unicodedata.normalize("NFC", printable(name))))


def _spelled(sign: str) -> str:
    """What OpenCV's font lacks goes by its plain letter, its Greek name, or else its code point."""
    if sign.isascii() or not any(np.array_equal(_drawn(sign), _drawn("?" * n)) for n in (1, len(sign.encode()))):
        return sign
    if plain := unicodedata.normalize("NFKD", sign).encode("ascii", "ignore").decode():
        return plain
    match unicodedata.name(sign, "").replace("LAMDA", "LAMBDA").split():
        case ["GREEK", size, "LETTER", letter]:
            return letter.lower() if size == "SMALL" else letter.title()
    return f"[U+{ord(sign):04X}]"


def _drawn(text: str) -> Array:
    return cv2.putText(np.zeros((_CAPTION, 3 * _CAPTION), np.uint8), text, (0, _CAPTION - 9), _FONT, _TEXT_SIZE, (255,))
