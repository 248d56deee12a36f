import shutil

import cv2
import numpy as np
import pytest

from dibr_engine import DibrError, open_scene, render
from dibr_sequences.stage import photograph
from support import box_scene, pinhole, read_rgb, red_columns, write_video

SIZE, NEAR, FAR = (256, 144), 2, 9
RIG = [pinhole(SIZE, 250, (x, 0.03 * x, -0.4), (0.04, 0.2 * x, 0.02)) for x in (-0.3, 0, 0.3)]


@pytest.fixture(scope="module")
def msr_original(tmp_path_factory):
    """The demo's stage in MSR's conventions: the world's y is up, rows count from the bottom, depth is world Z."""
    folder, lines = tmp_path_factory.mktemp("msr"), []
    for n, camera in enumerate(RIG):
        rgb, inverse_depth = photograph(camera, 0)
        world_z = camera.unproject(np.dstack(np.meshgrid(*map(range, SIZE))), inverse_depth)[..., 2]
        codes = np.rint(255 * (1 / world_z - 1 / FAR) / (1 / NEAR - 1 / FAR)).astype(np.uint8)
        (folder / f"cam{n}").mkdir()
        cv2.imwrite(str(folder / f"cam{n}/color-cam{n}-f000.bmp"), rgb[..., ::-1])
        cv2.imwrite(str(folder / f"cam{n}/depth-cam{n}-f000.png"), np.dstack([codes] * 3))
        pose = np.diag([1, -1, 1]) @ camera.cam_from_world @ np.diag([1, -1, 1, 1])
        lines += [str(n), *("\t".join(f"{v:f}" for v in row) for row in (*camera.intrinsics, (0, 0), *pose)), ""]
    (folder / "calibParams-stage.txt").write_text("\n".join(lines))
    return folder


@pytest.fixture
def msr(msr_original, tmp_path):
    return shutil.copytree(msr_original, tmp_path / "msr")


def edit(path, change):
    path.write_bytes(change(path.read_text()).encode())


def test_an_msr_folder_renders_its_middle_camera(msr):
    assert next(render(open_scene(msr, near=NEAR, far=FAR), target="cam1")).metrics["psnr_y"] > 36


def test_msr_needs_near_and_far_unless_the_name_tells(msr):
    with pytest.raises(DibrError, match="give --near and --far"):
        open_scene(msr)
    (msr / "calibParams-stage.txt").rename(msr / "CALIBPARAMS-Ballet.TXT")
    known, given = (next(render(open_scene(msr, **r), target="cam1")).rgb for r in ({}, {"near": 42, "far": 130}))
    assert np.array_equal(known, given)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "Cameras of take 3\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.replace("\t", ", "),
        lambda text: text.replace("\t", ";"),
    ],
)
def test_msr_calibration_as_people_save_it(msr, msr_original, change):
    edit(msr / "calibParams-stage.txt", change)
    ours, clean = (open_scene(folder, near=NEAR, far=FAR).cameras["cam2"] for folder in (msr, msr_original))
    assert np.array_equal(ours.pixel_from_world, clean.pixel_from_world)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-30], "truncated"),
        (lambda text: text.replace("250.000000", "0"), "cam0: the intrinsics are singular"),
        (lambda text: text.replace("250.000000", "25O"), "line 2"),
        (lambda text: text.replace(".", ","), "decimal commas"),
    ],
)
def test_bad_msr_calibration(msr, change, cause):
    edit(msr / "calibParams-stage.txt", change)
    with pytest.raises(DibrError, match=f"calibParams-stage.txt: .*{cause}"):
        open_scene(msr, near=NEAR, far=FAR)


@pytest.mark.parametrize(("width", "scale", "shift"), [(1300, None, 30), (650, None, 15), (433, None, 10), (100, 5, 6)])
def test_middlebury_width_tells_the_disparity_scale(tmp_path, width, scale, shift):
    rgb, depth = (cv2.copyMakeBorder(a, 0, 0, 0, width - 100, cv2.BORDER_REPLICATE) for a in box_scene(60, 6))
    cv2.imwrite(str(tmp_path / "view1.png"), rgb[..., ::-1])
    cv2.imwrite(str(tmp_path / "disp1.png"), depth.astype(np.uint8))
    scene = open_scene(tmp_path, disparity_scale=scale)
    assert list(scene.cameras) == [f"view{n}" for n in range(7)]
    assert red_columns(next(render(scene, target="view3")).rgb) == (40 - shift, 59 - shift)
    if scale:
        with pytest.raises(DibrError, match="--disparity-scale"):
            open_scene(tmp_path)


TOML = """
[depth_values]
{values}

[cameras.a]
size = [100, 40]
intrinsics = [[100, 0, 49.5], [0, 100, 19.5], [0, 0, 1]]
cam_from_world = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
color = "color.png"
depth = "{depth}"

[cameras.b]
size = [100, 40]
intrinsics = [[100, 0, 49.5], [0, 100, 19.5], [0, 0, 1]]
cam_from_world = [[1, 0, 0, -0.2], [0, 1, 0, 0], [0, 0, 1, 0]]
"""
RANGE = 'kind = "inverse"\nnear = 2\nfar = 10'


def box_toml(folder, values=RANGE, codes=(255, 0), dtype=np.uint8, depth="depth.png"):
    """A box at 2 m before a wall at 10 m, so that it moves 10 pixels from a to b."""
    rgb, plane = box_scene(*codes)
    cv2.imwrite(str(folder / "color.png"), rgb[..., ::-1])
    if depth.endswith("y4m"):
        frame = np.stack([plane, *np.full((2, 40, 100), 128)]).astype(dtype)
        write_video(folder / depth, [frame], "yuv444p", "yuv444p", "rawvideo")
    else:
        cv2.imwrite(str(folder / depth), plane.astype(dtype))
    (folder / "scene.toml").write_text(TOML.format(values=values, depth=depth))
    return folder / "scene.toml"


@pytest.mark.parametrize(
    "arguments",
    [
        (),
        (RANGE, (65535, 0), np.uint16),
        (RANGE + "\nbits = 10", (1023, 0), np.uint16),
        (RANGE + '\nlevels = "limited"', (235, 16), np.uint8, "depth.y4m"),
        (RANGE + '\nlevels = "full"', (255, 0), np.uint8, "depth.y4m"),
        ('kind = "metric"\nscale = 1000', (2000, 10000), np.uint16),
        ('kind = "metric"\nscale = 1', (2, 10), np.float32, "depth.tif"),
        ('kind = "inverse"\nscale = 100', (50, 10)),
    ],
)
def test_what_depth_values_mean(tmp_path, arguments):
    result = next(render(box_toml(tmp_path, *arguments), target="b"))
    assert red_columns(result.rgb) == (30, 49)
    assert 1 / result.inverse_depth[20, [40, 80]] == pytest.approx([2, 10])


def test_video_depth_of_unstated_range_is_not_guessed(tmp_path):
    with pytest.raises(DibrError, match=r"depth\.y4m: .*set levels"):
        next(render(box_toml(tmp_path, depth="depth.y4m"), target="b"))


def test_a_scene_file_from_windows(tmp_path):
    edit(
        box_toml(tmp_path), lambda text: "\ufeff" + text.replace('"color.png"', r"'.\color.png'").replace("\n", "\r\n")
    )
    assert np.array_equal(next(render(tmp_path, "a", "a")).rgb, read_rgb(tmp_path / "color.png"))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("intrinsics", "Intrinsics", "cameras.a.Intrinsics: unknown key"),
        ("[[100, 0", "[[0, 0", "camera a: the intrinsics are singular"),
        ("[100, 40]", "[100, 41]", "color.png: has a picture of 100x40 where 100x41"),
        ("far = 10", "far = 1", "near < far"),
        ("far = 10", "", "both near and far"),
        ("far = 10", "far = ", "line 5"),
        ("[depth_values]", "version = 2\n[depth_values]", "format version 2"),
        ("depth.png", "gone.png", "gone.png: no such file"),
    ],
)
def test_mistakes_in_a_scene_file(tmp_path, old, new, cause):
    edit(box_toml(tmp_path), lambda text: text.replace(old, new))
    with pytest.raises(DibrError, match=cause):
        next(render(tmp_path, target="b"))
