"""Sound, subtitles and chapters."""

import re

import av
import numpy as np
import pytest

from dibr_engine import DibrError, stereo
from ffmpeg import ffmpeg, packets, probe, starts
from support import run_dibr

CUES = "1\n00:00:00,200 --> 00:00:00,600\nOne\n\n2\n00:00:00,800 --> 00:00:01,400\nZwölf\n\n3\n00:00:01,700 --> 00:00:01,900\nEnd\n"  # noqa: E501
CHAPTERS = ";FFMETADATA1\ntitle=A film\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={end}\ntitle={title}\n"
    for start, end, title in ((0, 500, "Dawn"), (500, 1200, "Noon"), (1200, 2000, "Dusk"))
)


def make(path, sound="aac", subtitles="srt", options=""):
    """Two seconds with two tracks of sound, one of subtitles, and three chapters."""
    (cues := path.with_name("cues.srt")).write_text(CUES, encoding="utf-8")
    (chapters := path.with_name("chapters.txt")).write_text(CHAPTERS)
    ffmpeg(
        "-f lavfi -i testsrc=size=96x64:d=2 -f lavfi -i sine=440:r=48000:d=2 -f lavfi -i sine=880:r=48000:d=2",
        *("-i", cues, "-i", chapters),
        "-map 0 -map 1 -map 2 -map 3 -map_metadata 4 -c:v libx264 -pix_fmt yuv420p -strict -2",
        f"-c:a:0 {sound} -c:a:1 ac3 -ac:a:1 6 -c:s {subtitles} -disposition:a:0 0 -disposition:a:1 default",
        "-metadata:s:a:0 language=eng -metadata:s:a:1 language=fra -metadata:s:s:0 language=deu",
        options,
        path,
    )
    return path


def tracks(path):
    streams = [each for each in probe(path)["streams"] if each["codec_type"] in ("audio", "subtitle")]
    return [(each["codec_name"], each["tags"]["language"], each.get("channels")) for each in streams]


def chapters(path):
    return [(float(c["start_time"]), float(c["end_time"]), c["tags"]["title"]) for c in probe(path)["chapters"]]


def cues(path):
    return ffmpeg("-copyts -i", path, "-map 0:s -f srt -").decode().replace("\r", "").split()


def sound(path):
    """The first track in 16-bit samples, with silence for any late start."""
    words = "-map 0:a:0 -af aresample=48000:async=1:first_pts=0:min_hard_comp=0.001 -f s16le -"
    return np.frombuffer(ffmpeg("-copyts -i", path, words), np.int16).astype(float)


@pytest.mark.parametrize(("ending", "subtitles"), [(".mkv", "srt"), (".mkv", "ass"), (".mp4", "mov_text")])
@pytest.mark.parametrize("options", ["", "-output_ts_offset 2"])
def test_everything_is_copied(tmp_path, depth_for, ending, subtitles, options):
    video = make(tmp_path / f"in{ending}", subtitles=subtitles, options=options)
    stereo(video, depth_for(50)).save(out := tmp_path / f"out{ending}")
    assert len(tracks(video)) == 3 and tracks(out) == tracks(video)
    assert len(chapters(video)) == 3 and chapters(out) == chapters(video)
    assert cues(out) == cues(video)
    assert starts(out) == pytest.approx(starts(video), abs=1e-3)
    for track in "a:0", "a:1":
        assert [each[2] for each in packets(out, track)] == [each[2] for each in packets(video, track)]
        assert starts(out, track) == pytest.approx(starts(video, track), abs=1.1e-3)
    assert probe(out)["format"]["tags"]["title"] == "A film"
    assert [each["disposition"]["default"] for each in probe(out)["streams"][1:3]] == [0, 1]
    with av.open(str(out)) as file:
        assert [stream.language for stream in file.streams.audio] == ["eng", "fra"]
        assert len(file.chapters()) == 3


def test_tracks_are_trimmed_with_the_frames(tmp_path, depth_for):
    video = make(tmp_path / "in.mkv", "flac", options="-avoid_negative_ts disabled")
    stereo(video, depth_for(50), frames=slice(25, 40)).save(out := tmp_path / "out.mkv")
    assert chapters(out) == [(0, 0.2, "Noon"), (0.2, 0.6, "Dusk")]
    assert cues(out) == ["1", "00:00:00,000", "-->", "00:00:00,400", "Zwölf"]
    for track in "a:0", "a:1":
        wanted = [(start - 1, data) for start, _, data in packets(video, track) if 1 <= start < 1.6]
        assert len(wanted) > 4 and [(start, data) for start, _, data in packets(out, track)] == wanted


@pytest.mark.parametrize("codec", ["libvorbis", "pcm_s16le", "truehd"])
def test_what_mp4_cannot_hold_is_converted_and_said(tmp_path, depth_for, caplog, codec):
    video = make(tmp_path / "in.mkv", codec, options="-ac:a:0 2")
    stereo(video, depth_for(50)).save(out := tmp_path / "out.mp4")
    assert tracks(out) == [("aac", "eng", 2), ("ac3", "fra", 6), ("mov_text", "deu", None)]
    assert "is converted to aac" in caplog.text and "is converted to mov_text" in caplog.text
    assert cues(out) == cues(video)
    before, after = (np.abs(np.fft.rfft(sound(path)[20000:160000])) for path in (video, out))
    assert np.corrcoef(before, after)[0, 1] > 0.99
    assert len(sound(out)) == pytest.approx(len(sound(video)), abs=4200)


def test_mp4_s_subtitles_become_matroska_s(tmp_path, depth_for):
    video = make(tmp_path / "in.mp4", subtitles="mov_text")
    stereo(video, depth_for(50)).save(out := tmp_path / "out.mkv")
    assert tracks(out) == [("aac", "eng", 1), ("ac3", "fra", 6), ("subrip", "deu", None)]
    assert cues(out) == cues(video) and chapters(out) == chapters(video)


def test_picture_subtitles_go_into_mkv_and_are_refused_for_mp4(tmp_path, depth_for):
    end_of_display = b"PG" + (45000).to_bytes(4) + bytes(4) + b"\x80\0\0"
    (tmp_path / "cues.sup").write_bytes(end_of_display)
    video = tmp_path / "in.mkv"
    ffmpeg("-f lavfi -i testsrc=size=96x64:d=1 -f sup -i", tmp_path / "cues.sup", "-map 0 -map 1 -c:s copy", video)
    job, done = stereo(video, depth_for(25)), []
    with pytest.raises(DibrError, match=r"o.mp4: cannot hold the subtitle track 1 \(hdmv_pgs_subtitle\).*write .mkv"):
        job.save(tmp_path / "o.mp4", progress=done.append)
    assert not done and not (tmp_path / "o.mp4").exists()
    job.save(tmp_path / "o.mkv")
    assert len(packets(video, "s")) == 1 and packets(tmp_path / "o.mkv", "s") == packets(video, "s")


def test_fonts_stay_with_their_subtitles(tmp_path, depth_for):
    (font := tmp_path / "font.ttf").write_bytes(b"glyphs")
    video = tmp_path / "in.mkv"
    ffmpeg("-f lavfi -i testsrc=size=96x64:d=0.2 -attach", font, "-metadata:s:t mimetype=font/ttf", video)
    stereo(video, depth_for(5)).save(tmp_path / "o.mkv")
    with av.open(str(tmp_path / "o.mkv")) as file:
        assert [(each.name, each.data) for each in file.streams.attachments] == [("font.ttf", b"glyphs")]


def test_tracks_are_left_out_only_aloud_or_on_request(tmp_path, depth_for):
    video, depth = make(tmp_path / "in.mkv"), depth_for(50)
    assert "sound and subtitles of" in run_dibr("stereo", video, depth, "-o", tmp_path / "o.y4m", text=True).stderr
    with pytest.raises(DibrError, match="--fps would put its tracks out of step"):
        stereo(video, depth, fps=30).save(tmp_path / "o.mkv")
    assert run_dibr("stereo", video, depth, "--fps", 30, "--no-tracks", "-o", tmp_path / "o.mkv").returncode == 0
    assert tracks(tmp_path / "o.mkv") == []
    assert run_dibr("stereo", video, depth, "-o", tmp_path / "all.mkv").returncode == 0
    assert tracks(tmp_path / "all.mkv") == tracks(video)


@pytest.mark.parametrize("name", ["o.mkv", "o.mp4"])
def test_a_real_film_keeps_its_surround_sound_packet_for_packet(data, tmp_path, depth_for, name):
    video = data / "clips/bunny.mp4"
    depth = depth_for(len(starts(video)), (64, 36))
    stereo(video, depth, strength=0, layout="left").save(out := tmp_path / name, quality=40)
    assert probe(out)["streams"][1]["channel_layout"] == "5.1"
    assert [each[2] for each in packets(out, "a")] == [each[2] for each in packets(video, "a")]
    assert starts(out, "a") == pytest.approx(starts(video, "a"), abs=1e-3)
    with av.open(str(video)) as before, av.open(str(out)) as after:
        assert [bytes(each) for each in after.demux(audio=0)] == [bytes(each) for each in before.demux(audio=0)]


def small_film(path, options, sound="sine=r=48000:d=2"):
    ffmpeg(f"-f lavfi -i testsrc=size=96x64:d=2 -f lavfi -i {sound} -pix_fmt yuv420p {options}", path)
    return path


def test_sound_whose_last_frame_has_no_time_is_finished(tmp_path, depth_for):
    stereo(small_film(tmp_path / "in.wmv", ""), depth_for(50)).save(out := tmp_path / "out.mkv")
    assert len(sound(out)) == pytest.approx(2 * 48000, abs=6000)


@pytest.mark.parametrize("ending", [".mkv", ".mp4"])
@pytest.mark.parametrize("leap", [-900, 30_000])
def test_a_mistimed_packet_of_sound_costs_only_itself(tmp_path, depth_for, caplog, ending, leap):
    video = small_film(tmp_path / "in.mkv", "-c:a ac3 -avoid_negative_ts disabled")
    data = bytearray(video.read_bytes())  # A block's time stands between its track, and its flags and AC-3's sync word.
    place = [match.start() for match in re.finditer(rb"(?s)\x82..\x80\x0b\x77", data)][30] + 1
    data[place : place + 2] = (int.from_bytes(data[place : place + 2]) + leap).to_bytes(2, signed=True)
    video.write_bytes(data)
    stereo(video, depth_for(50)).save(out := tmp_path / f"out{ending}")
    assert len(starts(out, "a")) == len(starts(video, "a")) - 1 and max(starts(out, "a")) < 2.1
    assert "packets left out of track 1" in caplog.text


def test_sound_that_changes_its_channels_is_converted(tmp_path, depth_for):
    parts = [small_film(tmp_path / f"{count}.m2ts", f"-c:v libx264 -c:a pcm_bluray -ac {count}") for count in (2, 6)]
    (video := tmp_path / "in.m2ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    stereo(video, depth_for(100)).save(out := tmp_path / "out.mkv")
    assert starts(out, "a")[-1] - starts(out, "a")[0] == pytest.approx(4, abs=0.15)


def test_24_bit_sound_keeps_every_bit(tmp_path, depth_for):
    video = small_film(tmp_path / "in.m2ts", "-c:v libx264 -c:a pcm_bluray -sample_fmt s32", "anoisesrc=d=2")
    stereo(video, depth_for(50)).save(out := tmp_path / "out.mkv")
    assert len({ffmpeg("-i", path, "-map 0:a -f s32le -") for path in (video, out)}) == 1


def test_overlapping_cues_keep_their_times_in_mp4(tmp_path, depth_for):
    (text := tmp_path / "cues.srt").write_text(CUES.replace("00,600", "01,000"), encoding="utf-8")
    ffmpeg("-f lavfi -i testsrc=size=96x64:d=2 -i", text, "-c:s srt", video := tmp_path / "in.mkv")
    stereo(video, depth_for(50)).save(out := tmp_path / "out.mp4")
    assert " ".join(cues(out)).replace("00:00:0", "") == (
        "1 0,200 --> 0,800 One 2 0,800 --> 1,000 One Zwölf 3 1,000 --> 1,400 Zwölf 4 1,700 --> 1,900 End"
    )


def test_sound_that_an_edit_list_hides_stays_out_of_mkv(tmp_path, depth_for):
    ffmpeg("-ss 1 -i", small_film(tmp_path / "whole.mp4", ""), "-c copy", video := tmp_path / "in.mp4")
    stereo(video, depth_for(25)).save(out := tmp_path / "out.mkv")
    assert float(probe(out)["format"]["duration"]) == pytest.approx(1, abs=0.04)
    assert starts(out, "a")[0] == pytest.approx(0, abs=0.022)
    with av.open(str(out)) as file:
        assert sum(frame.samples for frame in file.decode(audio=0)) == pytest.approx(48000, abs=1024)


def test_a_name_that_is_refused_gets_no_warning_about_sound(tmp_path, depth_for, caplog):
    with pytest.raises(DibrError, match="end the name in"):
        stereo(small_film(tmp_path / "in.mkv", ""), depth_for(50)).save(tmp_path / "out.webm")
    assert not caplog.text
