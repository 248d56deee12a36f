"""Flags, layouts and names that players understand, the preview, and `dibr inspect`."""

import numpy as np
import pytest

from dibr_engine import DibrError, inspect, stereo, stereo_pair
from ffmpeg import first_frame, picture_stream
from support import box_scene, film, read_rgb, read_video, red_columns, run_dibr, texture, write_pictures, write_video


@pytest.mark.parametrize(
    ("layout", "kind"),
    [("sbs", "side by side"), ("half-sbs", "side by side"), ("tb", "top and bottom"), ("half-tb", "top and bottom")],
)
@pytest.mark.parametrize(("name", "codec"), [("o.mkv", "ffv1"), ("o.mp4", "h264"), ("o.mp4", "hevc")])
def test_stereo_flags(tmp_path, layout, kind, name, codec):
    stereo(*film(tmp_path, 2), layout=layout).save(out := tmp_path / name, codec=codec)
    assert read_video(out)[0].side_data.get("STEREO3D") is not None
    if name == "o.mkv":
        (flag,) = picture_stream(out)["side_data_list"]
        assert (flag["type"], flag["inverted"]) == (kind, 0)
    else:
        assert "Stereo 3D" in [each["side_data_type"] for each in first_frame(out)["side_data_list"]]
    # The first field of FFmpeg's AVStereo3D is its type, and the second says whether the eyes are exchanged.
    fields = np.frombuffer(bytes(read_video(out)[0].side_data.get("STEREO3D")), np.int32, 2)
    assert fields.tolist() == [1 if kind == "side by side" else 2, 0]


@pytest.mark.parametrize("name", ["o.mkv", "o.mp4"])
def test_one_eye_carries_no_flag(tmp_path, name):
    stereo(*film(tmp_path, 2), layout="left").save(tmp_path / name)
    assert read_video(tmp_path / name)[0].side_data.get("STEREO3D") is None


def photo(tmp_path, rgb, depth):
    return (write_pictures(tmp_path / name, [each]) / "000.png" for name, each in (("c", rgb), ("d", np.uint8(depth))))


def test_the_anaglyph_is_dubois_s(tmp_path):
    rgb, depth = texture(40, 100), box_scene()[1]
    (result,) = stereo(*photo(tmp_path, rgb, depth), layout="anaglyph", strength=8)
    matrices = (
        [[0.437, 0.449, 0.164], [-0.062, -0.062, -0.024], [-0.048, -0.050, -0.017]],
        [[-0.011, -0.032, -0.007], [0.377, 0.761, 0.009], [-0.026, -0.093, 1.234]],
    )
    eyes = [result.eyes[name].rgb / 255 for name in ("left", "right")]
    linear = [np.where(eye <= 0.04045, eye / 12.92, ((eye + 0.055) / 1.055) ** 2.4) for eye in eyes]
    light = sum((eye @ np.transpose(each)).clip(0, 1) for eye, each in zip(linear, matrices, strict=True)).clip(0, 1)
    expected = 255 * np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    assert np.abs(result.rgb - expected).max() <= 1


def test_interlaced_rows_keep_their_own_colour(tmp_path):
    rgb, depth = box_scene()
    job = stereo(*photo(tmp_path, rgb, depth), layout="interlaced", strength=20)
    job.save(tmp_path / "o.mkv", codec="ffv1")
    job.save(tmp_path / "o.mp4")
    (left, right), packed = stereo_pair(rgb, depth, strength=20), next(job).rgb
    assert np.array_equal(packed[::2], left[::2]) and np.array_equal(packed[1::2], right[1::2])
    assert picture_stream(tmp_path / "o.mkv")["tags"]["stereo_mode"] == "row_interleaved_lr"
    stored = read_video(tmp_path / "o.mp4")[0].to_ndarray(format="rgb24")
    assert [red_columns(stored, row)[0] for row in (20, 21)] == pytest.approx([45, 35], abs=1)


def test_a_quilt_runs_from_the_bottom_left(tmp_path):
    stereo(*photo(tmp_path, *box_scene()), layout="quilt", quilt="3x2", strength=5, convergence=0).save(tmp_path)
    quilt = read_rgb(tmp_path / "000_qs3x2a2.5.png")
    tiles = [tile for row in np.vsplit(quilt, 2)[::-1] for tile in np.hsplit(row, 3)]
    assert [red_columns(tile)[0] for tile in tiles] == [50, 46, 42, 38, 34, 30]  # Seen from the left, it is right.


@pytest.mark.parametrize(
    ("layout", "name"),
    [
        ("sbs", "_LRF_Full_SBS"),
        ("half-sbs", "_LR"),
        ("tb", "_TBF_fulltb"),
        ("half-tb", "_TB"),
        ("anaglyph", "_redcyan"),
    ],
)
def test_a_folder_gets_a_name_that_players_know(tmp_path, layout, name):
    stereo(*film(tmp_path, 2), layout=layout).save(tmp_path / "new")
    assert [path.name for path in (tmp_path / "new").iterdir()] == [f"color{name}.mkv"]


def test_without_a_name_it_writes_here_and_replaces_nothing(tmp_path):
    files = film(tmp_path, 2)
    (here := tmp_path / "here").mkdir()
    assert run_dibr("stereo", *files, cwd=here).returncode == 0
    assert len(read_video(here / "color_LRF_Full_SBS.mkv")) == 2
    assert "--overwrite" in run_dibr("stereo", *files, cwd=here, text=True).stderr


def test_the_preview_shows_frames_from_across_the_film_at_growing_strengths(tmp_path):
    depth = box_scene()[1].repeat(4, axis=0).repeat(4, axis=1)
    frames = [np.dstack([np.where(depth > 2, 250, 60 + i).astype(np.uint8)] * 3) for i in range(60)]
    color = write_video(tmp_path / "film.mkv", frames, stored="bgr0")
    np.save(tmp_path / "d.npy", [depth] * 60)
    done = run_dibr("stereo", color, tmp_path / "d.npy", "--preview", "--strength", 4, "-o", tmp_path)
    assert done.returncode == 0 and not list(tmp_path.glob("*SBS*"))
    rows = np.vsplit(read_rgb(tmp_path / "film_preview.png").astype(int), 6)
    tiles = [np.hsplit(row, 5)[1:] for row in rows]
    walls = [row[0][-30, 60, 1] for row in tiles]
    assert np.diff(walls) == pytest.approx([10] * 5, abs=1)
    fringes = [np.sum(np.abs(np.diff(tile[-80, :, :2])) > 60) for tile in tiles[0]]
    assert fringes == pytest.approx([8, 16, 24, 32], abs=2)  # The box is half the range before the screen.
    with pytest.raises(DibrError, match="a preview is one picture"):
        stereo(color, tmp_path / "d.npy").preview(tmp_path / "p.mkv")


def test_inspect_says_what_was_understood(tmp_path, demo):
    lines = run_dibr("inspect", *film(tmp_path), text=True).stdout
    for words in "100x40, 5 frames at 25 a second, 0.20 s", "8-bit 4:2:0", "16-bit grey, from 1000 to 60000":
        assert words in lines
    assert "smaller is nearer" in run_dibr("inspect", *film(tmp_path), "--depth-kind", "reversed", text=True).stdout
    assert inspect(demo)["Colour of cam1"].endswith(": 4 frames")
    assert "--packed" in run_dibr("inspect", film(tmp_path)[0], text=True).stderr


def test_a_video_s_own_name_is_no_pattern(tmp_path, depth_for):
    video = write_video(tmp_path / "100%d {view}.mkv", [texture(64, 96)] * 2)
    stereo(video, depth_for(2)).save(tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["100_d (view)_LRF_Full_SBS.mkv"]


@pytest.mark.parametrize("option", ["--report", "--holes", "--depth-out"])
def test_a_preview_takes_no_other_outputs(option):
    done = run_dibr("stereo", "film.mkv", "depth.mkv", "--preview", option, "other", text=True)
    assert done.returncode == 2 and f"takes no {option}" in done.stderr
