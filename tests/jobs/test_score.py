import re
import shutil
import subprocess

import numpy as np
import pytest

from dibr_engine import DibrError, score
from support import read_report, run_dibr, texture, write_pictures, write_video


def flat(*levels):
    return [np.full((20, 30, 3), level, np.uint8) for level in levels]


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="FFmpeg is not installed")
@pytest.mark.parametrize("stored", ["yuv420p", "yuv422p10le"])
def test_against_the_filters_of_ffmpeg(tmp_path, stored):
    truths, rng = [texture(96, 128, i) for i in range(4)], np.random.default_rng(0)
    tests = [
        (each + rng.normal(0, 3 + 2 * i, each.shape)).clip(0, 255).astype(np.uint8) for i, each in enumerate(truths)
    ]
    test, truth = (write_video(tmp_path / f"{i}.mkv", each, stored=stored) for i, each in enumerate((tests, truths)))

    def ffmpeg(graph):
        command = ["ffmpeg", "-nostdin", "-i", test, "-i", truth, "-lavfi", graph, "-f", "null", "-"]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    def numbers(pattern, log):
        return [float(number) for number in re.findall(rf"{pattern}([\d.]+)", log)]

    rows, log = list(score(test, truth)), ffmpeg("psnr,metadata=print")
    pooled = score(test, truth).save()["0.mkv"]
    for plane in "yuv":
        assert [row[f"psnr_{plane}"] for row in rows] == pytest.approx(numbers(rf"psnr\.{plane}=", log), abs=1e-3)
        assert [pooled[f"psnr_{plane}_overall"]] == pytest.approx(numbers(rf"PSNR.* {plane}:", log), abs=1e-3)
    # FFmpeg's windows are plain 8x8 squares, not Wang's bells, so it agrees only roughly.
    assert [row["ssim"] for row in rows] == pytest.approx(numbers(r"ssim\.Y=", ffmpeg("ssim,metadata=print")), abs=0.03)


def test_flicker_is_the_change_of_the_error_and_not_of_the_picture(tmp_path):
    tests, masks = flat(55, 105, 155), [np.zeros((20, 30), np.uint8) for _ in range(3)]
    tests[2][5:10, 6:12] += 20
    masks[1][5:10, 6:9] = masks[2][5:10, 6:18] = 255
    files = write_pictures(tmp_path / "test", tests), write_pictures(tmp_path / "truth", flat(50, 100, 150))
    rows = list(score(*files, mask=write_pictures(tmp_path / "mask", masks)))
    assert [row["flicker"] for row in rows] == pytest.approx([None, 0, 20 * 30 / 600], abs=1e-4)
    assert [row["flicker_holes"] for row in rows] == pytest.approx([None, 0, 10], abs=1e-4)
    assert [row["fill_flicker"] for row in rows] == [None, None, 70]


def test_a_cut_is_marked(tmp_path):
    clip = write_pictures(tmp_path / "clip", [texture(128, 192, seed) for seed in (1, 1, 2, 2)])
    assert [row["cut"] for row in score(clip, clip)] == [False, False, True, False]
    assert score(clip, clip).save()["clip"]["cuts"] == 1


def test_depth_is_scored_in_its_unit_and_what_it_leaves_unknown_is_bad(tmp_path):
    truth = np.full((10, 10), 1000, np.uint16)
    test = truth.copy()
    test[0, :4], truth[0, 3] = (1030, 900, 0, 5), 0
    files = write_pictures(tmp_path / "test", [test]), write_pictures(tmp_path / "truth", [truth])
    (row,) = score(*files, depth_kind="metric")
    assert (row["depth_rmse"], row["bad_pixels"]) == pytest.approx((np.sqrt((30**2 + 100**2 + 1000**2) / 99), 2 / 99))
    assert row["psnr_y"] is None


def test_the_command_prints_the_figures_and_writes_reports(tmp_path):
    test, truth = write_pictures(tmp_path / "a", flat(100, 110)), write_pictures(tmp_path / "b", flat(100, 100))
    mask = write_pictures(tmp_path / "mask", flat(0, 0))
    reports = [word for name in ("r.jsonl", "r.csv", "r.html") for word in ("--report", tmp_path / name)]
    done = run_dibr("score", test, truth, "--mask", mask, *reports, text=True)
    assert re.search(rf"Y-PSNR, dB +{(100 + 20 * np.log10(25.5)) / 2:.2f}\n", done.stdout), done.stderr
    header, rows, summary = read_report(tmp_path / "r.jsonl")
    assert header["command_line"].startswith(f"dibr score {test}")
    assert [(row["psnr_y"], row["psnr_holes"]) for row in rows] == [(100, None), (pytest.approx(28.1308), None)]
    assert summary["views"]["a"]["psnr_y_overall"] == pytest.approx(28.1308 + 3.0103)
    assert len((tmp_path / "r.csv").read_text().splitlines()) == 3


@pytest.mark.parametrize("counts", [(2, 3), (3, 2)])
def test_unequal_lengths_are_refused_unless_the_frames_are_named(tmp_path, counts):
    files = [write_video(tmp_path / f"{count}.mkv", flat(*range(count))) for count in counts]
    with pytest.raises(DibrError, match=r"2.mkv: has 2 frames, fewer than the 3 .* --frames 0:2"):
        score(*files)
    assert len(list(score(*files, frames=slice(2)))) == 2


def test_unequal_sizes_name_the_file_and_leave_no_report(tmp_path):
    test, truth = write_pictures(tmp_path / "a", flat(0)), write_pictures(tmp_path / "b", [texture(20, 31)])
    with pytest.raises(DibrError, match="b: the true picture is 31x20, but the view is 30x20"):
        score(test, truth).save(report=tmp_path / "r.html")
    assert not (tmp_path / "r.html").exists()
