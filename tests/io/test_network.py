"""No media file makes FFmpeg open a network address. The only one named is the test's own socket."""

import socket
import socketserver
import struct
import threading
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import av
import pytest

from dibr_engine import DibrError, stereo
from dibr_engine.io import video
from dibr_engine.io.reading import open_clip
from support import film, read_video, texture, write_video

# FFmpeg has guards of its own, by default. With these lifted, the list of protocols is all that stands in the way.
TRUSTING = {"safe": "0", "enable_drefs": "1", "use_absolute_path": "1", "extension_picky": "0"}
OPEN = {"protocol_whitelist": "file,http,tcp"}
HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}.ts\n#EXT-X-ENDLIST\n"
TEXTS = {
    "m3u8": HLS,
    "ffconcat": "ffconcat version 1.0\nfile '{}'\n",
    "mpd": '<MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static" mediaPresentationDuration="PT1S">'
    '<Period><AdaptationSet contentType="video"><Representation id="0" mimeType="video/mp4" bandwidth="1">'
    "<BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>",
}


@pytest.fixture
def server(monkeypatch):
    """It notes each caller and then hangs up, so the note is there before the caller returns."""
    monkeypatch.delenv("http_proxy", raising=False)
    calls = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda _, caller, __: calls.append(caller)) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.01]).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{listener.server_address[1]}/x.mp4", calls=calls)
        listener.shutdown()


def reference_movie(path, url):
    """A MOV whose data reference is an alias record with `url` as its path."""
    data = bytearray(write_video(path, [texture(16, 16)], codec="mpeg4").read_bytes())
    name = url.encode().ljust(len(url) + len(url) % 2, b"\0")
    record = b"alis" + bytes(4 + 150) + struct.pack(">hh", 2, len(name)) + name + struct.pack(">hh", -1, 0)
    at = data.index(b"dref") + 12
    data[at : at + 12] = struct.pack(">I", len(record) + 4) + record
    for box in b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref":
        start = data.index(box) - 4
        struct.pack_into(">I", data, start, struct.unpack_from(">I", data, start)[0] + len(record) - 8)
    path.write_bytes(data)


def read(path):
    with suppress(DibrError):
        list(open_clip(path).read(range(1)))


@pytest.mark.parametrize("disguised", [False, True])
@pytest.mark.parametrize("kind", TEXTS)
def test_a_playlist_is_not_followed(tmp_path, server, monkeypatch, kind, disguised):
    if kind == "mpd" and not av.ContainerFormat("dash").is_input:
        pytest.skip("this build of FFmpeg cannot read DASH")
    (path := tmp_path / f"list.{'mp4' if disguised else kind}").write_text(TEXTS[kind].format(server.url))
    read(path)
    monkeypatch.setattr(video, "_LOCAL_ONLY", TRUSTING | video._LOCAL_ONLY)
    read(path)
    assert not server.calls
    monkeypatch.setattr(video, "_LOCAL_ONLY", TRUSTING | OPEN)
    read(path)
    assert server.calls or (kind, disguised) == ("m3u8", True)  # FFmpeg takes HLS only under its own ending.


@pytest.mark.parametrize("ending", ["mov", "mp4"])
def test_a_reference_movie_is_not_followed(tmp_path, server, ending):
    reference_movie(path := tmp_path / f"film.{ending}", server.url)
    assert "Skipped opening external track" in log_of(path)
    assert not server.calls


@pytest.mark.parametrize("ending", ["sdp", "mp4"])
def test_a_session_description_opens_no_port(tmp_path, ending):
    """FFmpeg would listen, not call, so only its log tells."""
    with socket.socket(type=socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        text = f"v=0\nc=IN IP4 127.0.0.1\nm=video {own.getsockname()[1]} RTP/AVP 96\na=rtpmap:96 H264/90000\n"
        (path := tmp_path / f"session.{ending}").write_text(text)
        assert "Protocol 'rtp' not on whitelist 'file'!" in log_of(path)


def log_of(path):
    level = av.logging.get_level()
    av.logging.set_level(av.logging.WARNING)
    av.logging.set_skip_repeated(False)
    try:
        with av.logging.Capture() as lines:
            read(path)
    finally:
        av.logging.set_level(level)
        av.logging.set_skip_repeated(True)
    return "".join(text for _, _, text in lines)


def test_a_name_like_an_address_is_a_file(tmp_path, server, monkeypatch):
    monkeypatch.chdir(tmp_path)
    color, depth = film(tmp_path, 1)
    with pytest.raises(DibrError, match="no such file"):
        stereo(server.url, depth)
    stereo(color, depth, strength=0, filler="none", warp="plain").save(server.url)
    assert len(read_video(Path(server.url).absolute())) == open_clip(Path(server.url)).count() == 1
    assert not server.calls
    with pytest.raises((av.FFmpegError, OSError)):
        av.open(server.url)
    assert server.calls
