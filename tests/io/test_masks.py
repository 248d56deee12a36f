"""Masks that mark their holes by colour or alpha."""

import cv2
import numpy as np
import pytest
from PIL import Image

from dibr_engine import DibrError, fill_frames
from support import texture, write_pictures, write_video

HOLES, SPECK, NOWHERE = np.zeros((3, 40, 100), bool)
HOLES[10:30, 60:68] = SPECK[1:3, 1:3] = True
PICTURE, BLACK, WHITE, RED = texture(40, 100), (0, 0, 0), (255, 255, 255), (0, 0, 255)


def painted(inside, outside, holes=HOLES):
    return np.where(holes[..., None], np.uint8(inside), np.uint8(outside))


def with_alpha(color, opaque):
    return np.dstack([color, opaque * np.uint8(255)])


def holes_of(path, count=1):
    return [each.holes for each in fill_frames(write_pictures(path.parent / "color", [PICTURE] * count), path)]


@pytest.mark.parametrize(
    ("name", "image", "holes"),
    [
        ("red.png", painted(RED, BLACK), HOLES),
        ("red.jpg", painted(RED, BLACK), HOLES),
        ("speck.png", painted(RED, BLACK, SPECK), SPECK),
        ("opaque.png", with_alpha(painted(WHITE, BLACK), ~NOWHERE), HOLES),
        ("layer.png", with_alpha(painted(RED, BLACK), HOLES), HOLES),
        ("blank-layer.png", with_alpha(painted(BLACK, BLACK), NOWHERE), NOWHERE),
        ("warped.png", with_alpha(painted(BLACK, PICTURE), ~HOLES), HOLES),
        ("gray-warped.png", with_alpha(PICTURE[..., [0, 0, 0]], ~HOLES), HOLES),
        ("whole.png", with_alpha(PICTURE, ~NOWHERE), NOWHERE),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_colour_or_alpha_marks_the_holes(tmp_path, name, image, holes):
    cv2.imwrite(str(tmp_path / name), image)
    assert np.array_equal(holes_of(tmp_path / name)[0], holes)


def test_a_palette(tmp_path):
    image = Image.fromarray(HOLES.view(np.uint8))
    image.putpalette([0, 0, 0, 128, 0, 0])
    image.save(tmp_path / "m.png")
    assert np.array_equal(holes_of(tmp_path / "m.png")[0], HOLES)


def test_a_lossy_video_in_dark_red(tmp_path):
    frames = [painted((128, 0, 0), BLACK, holes) for holes in (HOLES, NOWHERE)]
    first, second = holes_of(write_video(tmp_path / "m.mp4", frames, codec="libx264"), 2)
    assert np.count_nonzero(first != HOLES) < 0.1 * HOLES.sum()
    assert not second.any()


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (painted(RED, WHITE, SPECK), "several colours"),
        (painted((37, 231, 253), (84, 1, 68)), "several colours"),
        (PICTURE, "several colours"),
        (with_alpha(painted(BLACK, BLACK), HOLES), "a mask in its alpha"),
        (with_alpha(painted(WHITE, WHITE), ~HOLES), "a mask in its alpha"),
        (with_alpha(painted(WHITE, BLACK), ~SPECK), "a mask in its alpha"),
    ],
)
def test_what_could_mean_either_is_refused(tmp_path, image, cause):
    cv2.imwrite(str(tmp_path / "m.png"), image)
    with pytest.raises(DibrError, match=rf"m\.png: has {cause}"):
        holes_of(tmp_path / "m.png")
