import cv2
import numpy as np
import pytest

from dibr_engine import DibrError, stereo
from dibr_engine.io.reading import open_clip
from support import read_rgb, texture


def numbered(folder, template, numbers):
    folder.mkdir(exist_ok=True)
    for number in numbers:
        cv2.imwrite(str(folder / (template % number)), np.full((8, 8), number, np.uint8))
    return folder / template


def values(path):
    clip = open_clip(path)
    return [stored.gray().values[0, 0] for stored in clip.read(range(clip.count()))]


def test_patterns_and_folders_are_read_in_the_order_of_their_numbers(tmp_path):
    pattern = numbered(tmp_path, "f[x]%d.png", range(8, 12))
    (tmp_path / "notes.txt").touch()
    (tmp_path / "._f9.png").touch()
    assert values(pattern) == values(tmp_path) == [8, 9, 10, 11]


@pytest.mark.parametrize(
    ("name", "written"),
    [("50%darker.png", "50%darker.png"), ("50%%d_%d.png", "50%d_7.png"), ("%%%02dx%%.png", "%07x%.png")],
)
def test_percent_signs_in_names(tmp_path, name, written):
    picture = numbered(tmp_path, "%d.png", [7])
    stereo(picture, picture).save(tmp_path / "out" / name)
    assert [path.name for path in (tmp_path / "out").iterdir()] == [written]
    assert values(tmp_path / "out" / name) == [7]


def test_a_gap_names_the_missing_file(tmp_path):
    with pytest.raises(DibrError, match=r"002\.png: missing"):
        values(numbered(tmp_path, "%03d.png", [0, 1, 3]))


def test_a_missing_first_frame_does_not_shift_the_rest(tmp_path):
    color, depth = numbered(tmp_path, "c%d.png", range(4)), numbered(tmp_path, "d%d.png", range(1, 4))
    with pytest.raises(DibrError, match="starting at number 1, cannot be paired"):
        stereo(color, depth, frames=slice(2))


def test_a_missing_file_in_a_folder_does_not_shift_the_rest(tmp_path):
    color, depth = numbered(tmp_path / "c", "%d.png", [0, 1, 3]), numbered(tmp_path / "d", "%d.png", range(4))
    with pytest.raises(DibrError, match="cannot be paired"):
        stereo(color.parent, depth.parent)


def test_a_picture_of_another_size_is_named(tmp_path):
    color, depth = numbered(tmp_path, "c%d.png", range(3)), numbered(tmp_path, "d%d.png", range(3))
    cv2.imwrite(str(tmp_path / "c2.png"), np.zeros((9, 9), np.uint8))
    with pytest.raises(DibrError, match="9x9 where 8x8"):
        list(stereo(color, depth))


@pytest.mark.parametrize("ending", ["png", "tif"])
def test_sixteen_bits_stay_sixteen(tmp_path, ending):
    rgb = np.random.default_rng(0).integers(0, 65536, (20, 30, 3), np.uint16)
    cv2.imwrite(str(tmp_path / f"c.{ending}"), rgb[..., ::-1])
    cv2.imwrite(str(tmp_path / f"d.{ending}"), rgb[..., :1].repeat(3, 2))
    job = stereo(tmp_path / f"c.{ending}", tmp_path / f"d.{ending}", strength=0, layout="left")
    job.save(tmp_path / f"o.{ending}", depth_out=tmp_path / f"od.{ending}")
    assert np.array_equal(read_rgb(tmp_path / f"o.{ending}"), rgb)
    assert np.array_equal(cv2.imread(str(tmp_path / f"od.{ending}"), cv2.IMREAD_UNCHANGED), rgb[..., 0])


@pytest.mark.parametrize("ending", ["png", "jpg", "bmp", "tif", "webp"])
@pytest.mark.parametrize("share", [0, 0.7])
def test_a_truncated_picture_is_refused(tmp_path, ending, share):
    data = cv2.imencode(f".{ending}", texture(200, 200))[1].tobytes()
    (path := tmp_path / f"c.{ending}").write_bytes(data[: int(len(data) * share)])
    with pytest.raises(DibrError, match=f"c.{ending}: truncated"):
        next(open_clip(path).read(range(1))).color()
