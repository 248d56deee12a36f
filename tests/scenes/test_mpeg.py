"""VSRS's and RVS's files, opened as they are."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import OpenEXR
import pytest

import room
from dibr_engine import DibrError, open_scene, render
from mpeg import Shot, depth_planes, luma_psnr, planes, read_luma, rvs_camera, write_rvs, write_vsrs, write_yuv
from support import read_rgb, run_dibr

SIZE, NEAR, FAR = (256, 144), 1.8, 10


def score(path, shots):
    return luma_psnr(read_luma(path, SIZE)[0], planes(shots[1].rgb)[0])


def edit(path, change):
    path.write_bytes(change(path.read_text()).encode())
    return path


@pytest.mark.parametrize(("depth_type", "bits", "chroma"), [(0, 8, True), (1, 8, True), (0, 8, False), (1, 16, True)])
def test_a_vsrs_configuration_runs_by_itself(tmp_path, shots, depth_type, bits, chroma):
    render(write_vsrs(tmp_path, shots, NEAR, FAR, depth_type, 3, bits, chroma), filler="background").save()
    assert score(tmp_path / "virtual.yuv", shots) > 37


def test_the_command_lists_once_what_does_not_apply(tmp_path, shots):
    done = run_dibr("render", write_vsrs(tmp_path, shots, NEAR, FAR), text=True)
    assert done.stderr.count("do not apply: Precision, ViewBlending\n") == 1
    assert "virtual.yuv: 1 frame" in done.stderr
    assert "exists already" in run_dibr("render", tmp_path / "rig.cfg", text=True).stderr


def test_its_frames_are_honoured(tmp_path, shots):
    path = write_vsrs(tmp_path, shots, NEAR, FAR, frames=5)
    assert render(
        edit(path, lambda text: text.replace(" 5  ", " 2  ").replace("Frame      ", "Frame 3 #"))
    ).frames == range(3, 5)
    assert render(path, frames=slice(1)).frames == range(1)
    with pytest.raises(DibrError, match=r"view0.yuv: has 5 frames, but .*rig.cfg asks for 7; --frames 3:5"):
        render(edit(path, lambda text: text.replace("Frames            2", "Frames 4")))


@pytest.mark.parametrize(("depth_type", "near", "far"), [(1, NEAR, FAR), (0, -NEAR, -FAR)])
def test_cameras_that_face_away_from_their_depth(tmp_path, shots, depth_type, near, far):
    render(write_vsrs(tmp_path, [replace(s, r=-s.r, z=-s.z) for s in shots], near, far, depth_type)).save()
    assert score(tmp_path / "virtual.yuv", shots) > 37


def test_a_range_that_passes_through_infinity_lies_along_the_axis(tmp_path, shots):
    path = write_vsrs(tmp_path, shots, NEAR, -30, 0)
    render(edit(path, lambda text: text.replace("DepthType ", "DepthType 1 #"))).save()
    assert score(tmp_path / "virtual.yuv", shots) > 36


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text.replace("rig.txt", "gone.txt"), r"gone\.txt: No such file"),
        (lambda text: text.replace("View2", "View7"), r"View7\.YUV: no such file"),
        (lambda text: text.replace("param_2", "param_9"), r"param_9, which is not in .*rig\.txt"),
        (lambda text: text.replace("SourceHeight", "#"), "sourceheight: Field required"),
        (lambda text: text.replace("1.8", "1,8"), "left camera: nearestdepthvalue: .*valid number"),
        (lambda text: text.replace(" 144 ", " 150 "), r"view0.yuv: holds 0.960 frames of 256x150,yuv420p"),
    ],
)
def test_mistakes_in_a_vsrs_configuration(tmp_path, shots, change, cause):
    with pytest.raises(DibrError, match=cause):
        render(edit(write_vsrs(tmp_path, shots, NEAR, FAR), change))


def test_an_rvs_configuration_writes_its_view_its_mask_and_its_depth(tmp_path, shots):
    names = {"OutputMasks": ["mask.yuv"], "DepthOutputFiles": [r"D:\out\depth.yuv"]}
    overrides = {"VirtualOverrides": {"BitDepthColor": 10, "BitDepthDepth": 10, "Depth_range": [1, "inf"]}}
    path = write_rvs(tmp_path, shots, NEAR, FAR, **names, **overrides)
    render(path).save()
    assert luma_psnr(read_luma(path.parent / "v1.yuv", SIZE, 10)[0], planes(shots[1].rgb, 10)[0], 10) > 37
    assert np.array_equal(read_luma(path.parent / "mask.yuv", SIZE)[0], 255 * next(render(path)).holes)
    assert np.median(np.abs(read_luma(path.parent / "depth.yuv", SIZE, 10)[0] - 1023 / shots[1].z)) < 0.6


def test_each_virtual_camera_has_its_own_file(tmp_path, shots):
    path = write_rvs(tmp_path, shots, NEAR, FAR, VirtualCameraNames=["v1", "v0"], OutputFiles=["a.yuv", "out/b.yuv"])
    render(path).save()
    assert score(path.parent / "a.yuv", shots) > 37
    assert (path.parent / "out/b.yuv").read_bytes() == (tmp_path / "Texture/v0.yuv").read_bytes()


def test_a_pose_trace_moves_the_camera_while_the_frames_play_to_and_fro(tmp_path, shots):
    settings = {"VirtualPoseTraceName": "trace.csv", "NumberOfOutputFrames": 5, "StartFrame": 1, "NumberOfFrames": 2}
    path = write_rvs(tmp_path, shots, NEAR, FAR, 4, **settings)
    base, goal = (rvs_camera("", shots[n], NEAR, FAR) for n in (1, 0))
    row = ",".join(map(str, [*np.subtract(goal["Position"], base["Position"]), *goal["Rotation"]]))
    (tmp_path / "trace.csv").write_text("X,Y,Z,Yaw,Pitch,Roll\n9,9,9,0,0,0\n" + f"{row}\n" * 5)
    render(path, filler="background").save()
    written, stored = read_luma(path.parent / "v1.yuv", SIZE), read_luma(tmp_path / "Texture/v0.yuv", SIZE)
    assert len(written) == 5 and luma_psnr(written, stored[[1, 2, 2, 1, 1]]) > 45


def miv_panoramas(folder, angles):
    """Pictures whose rays are worked out in MPEG's own axes."""
    cameras, (hor, ver) = [], angles
    for name, position, yaw in ("v0", (0, 0.15, 0), 0), ("v1", (0.1, -0.1, 0.05), 30), ("v2", (0, 0, 0), -20):
        phi = np.radians(yaw + hor[1] - (np.arange(384) + 0.5) / 384 * (hor[1] - hor[0]))
        theta = np.radians(ver[1] - (np.arange(192)[:, None] + 0.5) / 192 * (ver[1] - ver[0]))
        x, y, z = np.cos(theta) * np.cos(phi), np.cos(theta) * np.sin(phi), np.sin(theta) + 0 * phi
        rgb, inverse_depth = room.trace(np.array([-position[1], -position[2], position[0]]), np.dstack([-y, -z, x]))
        write_yuv(folder / f"Room/{name}_texture_384x192_yuv420p10le.yuv", [planes(rgb, 10)], 10)
        write_yuv(
            folder / f"Room/{name}_depth_384x192_yuv420p16le.yuv",
            [depth_planes(1 / inverse_depth, 0.8, np.inf, 16)],
            16,
        )
        cameras.append(
            {"Name": name, "Position": position, "Rotation": [yaw, 0, 0], "Resolution": [384, 192]}
            | {"Projection": "Equirectangular", "Hor_range": hor, "Ver_range": ver, "Depth_range": [0.8, "inf"]}
            | {"BitDepthColor": 10, "BitDepthDepth": 16, "HasInvalidDepth": False}
        )
    (folder / "R.json").write_text(json.dumps({"Content_name": "Room", "Fps": 30, "cameras": cameras}))
    return folder / "R.json"


@pytest.mark.parametrize("angles", [((-180, 180), (-90, 90)), ((-70, 110), (-40, 60))])
def test_miv_panoramas_are_found_rendered_and_scored(tmp_path, angles):
    result = next(render(miv_panoramas(tmp_path, angles), target="v2"))
    truth = read_luma(tmp_path / "Room/v2_texture_384x192_yuv420p10le.yuv", (384, 192), 10)[0]
    assert luma_psnr(result.view.luma[~result.holes], truth[~result.holes], 10) > 42
    weights = np.cos(np.radians(np.linspace(*angles[1][::-1], 385)[1::2]))
    mean = np.average(np.square(result.view.luma - truth).mean(axis=1), weights=weights)
    assert result.metrics["ws_psnr"] == pytest.approx(10 * np.log10(1023**2 / mean), abs=1e-3)


def stage_rig(folder):
    """Its first frame, from MSR's conventions. A turn of the world about z makes y point down and R a rotation."""
    numbers = np.array((folder / "calibParams-ballet.txt").read_text().split(), float).reshape(-1, 24)
    for n in 3, 4, 5:
        k, pose = numbers[n, 1:10].reshape(3, 3), numbers[n, 12:].reshape(3, 4)
        k, flip = np.array([[1, 0, 0], [0, -1, 767], [0, 0, 1]]) @ k @ np.diag([1, -1, 1]), np.diag([1, -1, 1])
        r, center = flip @ pose[:, :3] @ flip, flip @ -np.linalg.solve(pose[:, :3], pose[:, 3])
        codes = cv2.imread(str(folder / f"cam{n}/depth-cam{n}-f000.png"), cv2.IMREAD_GRAYSCALE)
        shot = Shot(k, r, center, read_rgb(folder / f"cam{n}/color-cam{n}-f000.jpg"), np.ones(codes.shape))
        yield replace(
            shot, z=(1 / (codes / 255 * (1 / 42 - 1 / 130) + 1 / 130) - center[2]) / (shot.world_z - center[2])
        )


def without_skew(shot):
    """RVS has none. This moves no pixel by more than half of one."""
    return replace(shot, k=shot.k * [[1, 0, 1], [1, 1, 1], [1, 1, 1]])


def test_a_rig_renders_from_vsrs_s_and_rvs_s_files_as_from_msr_s(data, tmp_path):
    shots, size = list(stage_rig(data / "stage-rig")), (1024, 768)
    render(data / "stage-rig", "cam3,cam5", "cam4", frames=slice(1)).save(tmp_path / "msr.yuv")
    render(write_vsrs(tmp_path / "world", shots, 42, 130, 1)).save(tmp_path / "world.yuv")
    render(write_vsrs(tmp_path / "axis", shots, 40, 140, 0, bits=16)).save(tmp_path / "axis.yuv")
    render(write_rvs(tmp_path / "rvs", list(map(without_skew, shots)), 40, 140)).save(tmp_path / "rvs.yuv")
    truth = planes(shots[1].rgb)[0]
    msr, *others = (
        luma_psnr(read_luma(tmp_path / f"{n}.yuv", size)[0], truth) for n in ("msr", "world", "axis", "rvs")
    )
    assert msr > 33 and others == pytest.approx([msr] * 3, abs=0.3)


def test_real_configurations_name_their_missing_videos(data, tmp_path):
    formats = data / "formats"
    with pytest.raises(DibrError, match=r"BookArrival_7\.yuv: no such file"):
        render(formats / "vsrs/keifergu/configuration_files/ViewSynthesis_book.cfg")
    scene = open_scene(shutil.copytree(formats / "rvs", tmp_path / "rvs") / "config_files/example_config_file.json")
    assert [
        each.path.parent.name for each in vars(scene.footage["cam_030003070370"]).values() if hasattr(each, "raw")
    ] == [
        "Plane_B'_Texture",
        "Plane_B'_Depth",
    ]
    news = open_scene(formats / "vsrs/zbeyens/configuration_files/ViewSynthesis_news.cfg").cameras
    left, right = (news[name].project([0, 0, 5000]) for name in ("param_news03", "param_news06"))
    assert left[1] > 0 and left[0][0] > right[0][0]  # It is in front, and the left camera sees it further right.


def test_masked_outputs_are_blank_in_the_holes(tmp_path, shots):
    names = {"MaskedOutputFiles": ["c.yuv"], "MaskedDepthOutputFiles": ["d.yuv"], "DepthOutputFiles": ["z.exr"]}
    path = write_rvs(tmp_path, shots, NEAR, FAR, OutputFiles=[], **names)
    render(path, "v0").save()
    result = next(render(path, "v0"))
    assert result.holes.any()
    assert np.array_equal(read_luma(path.parent / "c.yuv", SIZE)[0], np.where(result.holes, 16, result.view.luma))
    assert np.array_equal(read_luma(path.parent / "d.yuv", SIZE, 16)[0] == 0, result.holes)
    assert OpenEXR.File(str(path.parent / "z.exr")).channels()["Y"].pixels == pytest.approx(1 / result.inverse_depth)


def test_a_miv_video_s_name_counts_for_more_than_the_json(tmp_path):
    path = miv_panoramas(tmp_path, ((-180, 180), (-90, 90)))
    before = next(render(path, target="v2")).rgb
    edit(path, lambda text: text.replace('"BitDepthDepth": 16', '"BitDepthDepth": 10'))
    assert np.array_equal(next(render(path, target="v2")).rgb, before)


def test_raw_sources_of_two_sizes_share_their_matrix(tmp_path, shots):
    rgb, z = (each.repeat(5, 0).repeat(5, 1) for each in (shots[0].rgb, shots[0].z))
    large = replace(shots[0], k=[[5, 0, 2], [0, 5, 2], [0, 0, 1]] @ shots[0].k, rgb=rgb, z=z)
    result = next(render(write_rvs(tmp_path, [large, *shots[1:]], NEAR, FAR), "v0,v2", "v2"))
    assert np.array_equal(result.view.luma, planes(shots[2].rgb)[0])


def test_an_input_camera_as_the_target_is_made_from_the_other(tmp_path, shots):
    assert render(write_vsrs(tmp_path, shots, NEAR, FAR), target="param_0").settings["sources"] == {
        "param_0": ("param_2",)
    }


def test_two_cameras_never_share_one_file_by_its_plain_name(tmp_path, shots):
    path = edit(write_vsrs(tmp_path, shots, NEAR, FAR), lambda text: text.replace(r"Rig\View2", r"Other\View0"))
    with pytest.raises(DibrError, match=r"Rig/View0\.YUV: no such file"):
        render(path)


@pytest.mark.parametrize(("bits", "chroma"), [(8, False), (16, True), (16, False)])
def test_the_format_of_depth_that_is_shorter_than_its_colour(tmp_path, shots, bits, chroma):
    path = write_vsrs(tmp_path, shots, NEAR, FAR, 0, 3, bits, chroma)
    for n in 0, 2:
        write_yuv(tmp_path / f"view{n}.yuv", [planes(shots[n].rgb)] * 5)
    render(path, filler="background").save()
    assert score(tmp_path / "virtual.yuv", shots) > 37
