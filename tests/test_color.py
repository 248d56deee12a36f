import cv2
import numpy as np
import pytest

from dibr_engine import ColorSpace, Picture
from support import texture

RED_WHITE_BLACK = np.array([[255, 255, 0], [0, 255, 0], [0, 255, 0]], np.uint8)


@pytest.mark.parametrize(
    ("space", "codes"),
    [  # The standards' colour bars.
        (ColorSpace("bt601", 8, False), [(81, 90, 240), (235, 128, 128), (16, 128, 128)]),
        (ColorSpace("bt709", 8, False), [(63, 102, 240), (235, 128, 128), (16, 128, 128)]),
        (ColorSpace("bt709", 10, False), [(250, 409, 960), (940, 512, 512), (64, 512, 512)]),
        (ColorSpace("bt2020", 10, False), [(294, 387, 960), (940, 512, 512), (64, 512, 512)]),
    ],
)
def test_colour_bars(space, codes):
    assert np.array_equal(ColorSpace().convert(RED_WHITE_BLACK, space).T, codes)
    assert tuple(space.black) == codes[2]


def test_full_range_matches_opencv():
    rgb = texture(20, 30)
    ours = ColorSpace().convert(Picture.from_rgb(rgb).color, ColorSpace("bt601")).astype(int)
    assert np.abs(ours - cv2.cvtColor(rgb, cv2.COLOR_RGB2YCrCb).transpose(2, 0, 1)[[0, 2, 1]]).max() <= 1


@pytest.mark.parametrize("shape", [(1, 1, 3), (1, 3, 3), (3, 1, 3), (5, 7, 3)])
def test_rgb_arrays_of_any_shape_and_stride_come_back(shape):
    rgb = np.random.default_rng(0).integers(0, 65536, shape, np.uint16)[::-1, :, ::-1]
    assert np.array_equal(Picture.from_rgb(rgb).rgb, rgb)
