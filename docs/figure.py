"""Draws the README's picture: python docs/figure.py"""

from pathlib import Path

import cv2
import numpy as np
from skimage.data import stereo_motorcycle

import dibr_engine as dibr

left, _, disparity = stereo_motorcycle()
warped, filled = (
    dibr.stereo_pair(left, disparity, disparity_scale=2, keep="left", filler=filler)[1]
    for filler in ("none", "background")
)
gray = cv2.normalize(np.where(np.isfinite(disparity), disparity, 0), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
y, x = np.indices(gray.shape)
given = np.where((x + y / 2 > 520)[..., None], gray[..., None], left)
warped[~warped.any(axis=2)] = (0, 255, 255)
panels = [
    np.pad(panel[20:480, 60:660], ((0, 0), (4, 4), (0, 0)), constant_values=255) for panel in (given, warped, filled)
]
cv2.imwrite(str(Path(__file__).with_name("figure.jpg")), np.hstack(panels)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
