"""A rig's cameras, seen from above and from behind."""

from collections.abc import Mapping

import cv2
import numpy as np

from dibr_engine.arrays import Array
from dibr_engine.camera import Camera
from dibr_engine.reports.contact_sheet import captioned, legible

_SIDE, _MARGIN, _ARROW, _FONT = 800, 90, 45, (cv2.FONT_HERSHEY_SIMPLEX, 0.45)
_SOURCE, _OTHER = (0, 90, 200), (130, 130, 130)


def rig_drawing(cameras: Mapping[str, Camera], sources: set[str]) -> Array:
    """8-bit RGB. Above and behind are meant as the cameras see them on average, whatever the world's axes."""
    rotations = np.array([each.cam_from_world[:, :3] for each in cameras.values()])
    turns = np.linalg.svd(rotations.sum(axis=0) + 0.01 * rotations[0])
    frame = turns.U @ turns.Vh
    centers, axes = np.array([each.center for each in cameras.values()]) @ frame.T, rotations[:, 2] @ frame.T
    span = float(np.ptp(centers, axis=0).max())
    places = (centers - (centers.min(axis=0) + centers.max(axis=0)) / 2) * (_SIDE - 2 * _MARGIN) / (span or 1)
    panels = []
    for caption, plane in ("above", np.array([[1, 0, 0], [0, 0, -1]])), ("behind", np.eye(2, 3)):
        panel, lettered = np.full((_SIDE, _SIDE, 3), 248, np.uint8), np.zeros((_SIDE, _SIDE), bool)
        for name, place, axis in zip(cameras, places @ plane.T + _SIDE / 2, axes @ plane.T, strict=True):
            color, start = _SOURCE if name in sources else _OTHER, np.rint(place).astype(int)
            tip = np.rint(place + _ARROW * axis).astype(int)
            cv2.arrowedLine(panel, start.tolist(), tip.tolist(), color, 1, cv2.LINE_AA, tipLength=0.2)
            cv2.circle(panel, start.tolist(), 5, color, -1, cv2.LINE_AA)
            (width, height), _ = cv2.getTextSize(text := legible(name), *_FONT, 1)
            x, y = max(int(start[0]) - width // 2, 0), int(start[1]) + 22
            if not (box := lettered[y - height - 2 : y + 4, x : x + width + 6]).any():  # No label covers another.
                box[:] = True
                cv2.putText(panel, text, (x, y), *_FONT, (0, 0, 0), 1, cv2.LINE_AA)
        panels.append(captioned(f"From {caption}: {span:.4g} across; sources are blue", panel))
    return np.hstack(panels)
