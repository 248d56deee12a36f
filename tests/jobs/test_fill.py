import cv2
import numpy as np
import pytest

from dibr_engine import DibrError, compare, fill, fill_frames
from support import BLUE, box_scene, read_report, read_rgb, run_dibr, texture, write_pictures, write_video

HOLES = np.zeros((40, 100), bool)
HOLES[10:30, 60:68] = True
MASK = HOLES * np.uint8(255)


def warped(rgb, holes=HOLES):
    return np.where(holes[..., None], np.uint8([0, 255, 0]), rgb)


def test_the_command_fills_the_holes_from_the_background_and_nothing_else(tmp_path):
    rgb, depth = box_scene()
    pictures = {"color": warped(rgb), "holes": MASK, "depth": depth.astype(np.uint8) * ~HOLES, "truth": rgb}
    color, holes, depth, truth = (write_pictures(tmp_path / name, [each]) for name, each in pictures.items())
    more = "--truth", truth, "--report", tmp_path / "r.jsonl"
    assert run_dibr("fill", color, holes, "--depth", depth, "-o", tmp_path / "out.png", *more).returncode == 0
    assert np.array_equal(read_rgb(tmp_path / "out.png"), rgb)
    assert read_report(tmp_path / "r.jsonl")[1][0]["psnr_holes"] == 100
    assert (next(fill_frames(color, holes)).rgb[HOLES] != BLUE).any()  # Without depth, the box bleeds.


def test_files_give_what_arrays_give(tmp_path):
    rgb = warped(texture(40, 100))
    job = fill_frames(
        write_pictures(tmp_path / "color", [rgb]), write_pictures(tmp_path / "holes", [MASK]), filler="hhf"
    )
    assert np.array_equal(next(job).rgb, fill(rgb, HOLES, filler="hhf"))


@pytest.mark.parametrize(
    ("name", "mask"),
    [
        ("m.png", HOLES * np.uint8(1)),
        ("m.png", HOLES * np.uint16(255)),
        ("m.bmp", np.dstack([MASK] * 3)),
        ("m.jpg", MASK),
    ],
)
def test_masks_as_other_programs_save_them(tmp_path, name, mask):
    cv2.imwrite(str(tmp_path / name), mask)
    color = write_pictures(tmp_path / "color", [texture(40, 100)])
    assert np.array_equal(next(fill_frames(color, tmp_path / name)).holes, HOLES)


def test_a_lossy_mask_video_with_an_empty_frame(tmp_path):
    masks = write_video(tmp_path / "m.mp4", [np.dstack([m] * 3) for m in (MASK, MASK * 0)], codec="libx264")
    results = list(fill_frames(write_video(tmp_path / "c.mkv", [texture(40, 100)] * 2), masks))
    assert np.array_equal(results[0].holes, HOLES)
    assert not results[1].holes.any()


def test_the_temporal_filler_recalls_what_other_frames_show(tmp_path):
    rgb, masks = texture(120, 160), np.zeros((3, 120, 160), bool)
    for i, mask in enumerate(masks):
        mask[40:70, 30 + 40 * i : 50 + 40 * i] = True
    color = write_pictures(tmp_path / "color", [warped(rgb, mask) for mask in masks])
    holes, truth = write_pictures(tmp_path / "holes", masks * np.uint8(255)), write_pictures(tmp_path / "t", [rgb] * 3)
    result = compare(fill_frames(color, holes, truth=truth), ["temporal", "background"])
    assert result["temporal"].metrics["psnr_holes"] > 40 > 25 > result["background"].metrics["psnr_holes"]


def test_what_no_frame_shows_counts_as_guessed(tmp_path):
    masks = np.zeros((2, 120, 160), np.uint8)
    masks[:, 80:100, 100:140] = masks[0, 20:40, 20:40] = 255
    files = write_pictures(tmp_path / "color", [texture(120, 160)] * 2), write_pictures(tmp_path / "holes", masks)
    metrics = next(fill_frames(*files, filler="temporal")).metrics
    assert (metrics["hole_fraction"], metrics["guessed_fraction"]) == pytest.approx((1200 / 19200, 800 / 19200))
    assert next(fill_frames(*files)).metrics["guessed_fraction"] is None


def test_a_mask_of_another_size_is_named(tmp_path):
    files = write_pictures(tmp_path / "color", [texture(40, 90)]), write_pictures(tmp_path / "holes", [MASK])
    with pytest.raises(DibrError, match="holes: has a mask of 100x40 for a picture of 90x40"):
        fill_frames(*files).save(tmp_path / "out.png")


@pytest.mark.parametrize("frames", [slice(None), slice(1, 3)])
def test_a_pattern_keeps_its_numbers(tmp_path, frames):
    files = (
        write_pictures(tmp_path / "c", [texture(40, 100, i) for i in range(4)]),
        write_pictures(tmp_path / "m", [MASK] * 4),
    )
    for folder in files:
        (folder / "000.png").unlink()
    job, output = fill_frames(*(folder / "%03d.png" for folder in files), frames=frames), tmp_path / "out/%03d.png"
    job.save(output)
    names = ["001.png", "002.png", "003.png"][frames]
    assert sorted(path.name for path in output.parent.iterdir()) == names
    assert np.array_equal(read_rgb(output.parent / "003.png")[~HOLES], texture(40, 100, 3)[~HOLES])
    for name in names[:-1]:
        (output.parent / name).unlink()
    with pytest.raises(DibrError, match=r"003\.png: exists already"):
        job.save(output)


def test_what_a_filler_prints_stays_out_of_piped_video(tmp_path):
    source = "import os\nprint('loading')\nf = lambda rgb, holes: (print('filling'), os.write(1, b'native'), rgb)[2]"
    (tmp_path / "idea.py").write_text(source)
    files = write_pictures(tmp_path / "color", [texture(40, 100)] * 2), write_pictures(tmp_path / "holes", [MASK] * 2)
    piped, _ = (run_dibr("fill", *files, "--filler", "idea.py:f", "-o", name, cwd=tmp_path) for name in ("-", "o.y4m"))
    assert piped.stdout == (tmp_path / "o.y4m").read_bytes()
    assert all(word in piped.stderr for word in (b"loading", b"filling", b"native"))
