import http.server
import threading
import wave

import av
import numpy as np
import pytest
from support.speech import silence, tone, write_sound

from dragoman import InputError
from dragoman.speech.recording import Recording


def read(recording):
    return np.concatenate(list(recording.blocks()))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.wav", "pcm_s24le"),
        ("a.flac", "flac"),
        ("a.mp3", "mp3"),
        ("a.m4a", "aac"),
        ("a.webm", "libopus"),
        ("a.opus", "libopus"),
        ("a.ts", "mp2"),
    ],
)
def test_a_sound_keeps_its_time_in_every_format(tmp_path, name, codec):
    path = write_sound(tmp_path / name, np.concatenate([silence(2), tone(1)]), codec=codec)
    samples = read(recording := Recording(path.rename(tmp_path / "no suffix: ü")))
    assert (np.abs(samples) > 0.1).argmax() / 16_000 == pytest.approx(2, abs=0.08)
    assert recording.warnings == []


@pytest.mark.parametrize(("right", "level"), [(1, 1), (0, 0.5), (-1, 1), (-0.8, 0.9)])
def test_two_channels_never_cancel_each_other(tmp_path, right, level):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((2, 2, 16_000, 0, "NONE", ""))
        file.writeframes((tone(2)[:, None] * [32767, 32767 * right]).astype("<i2").tobytes())
    assert read(Recording(tmp_path / "a.wav")) == pytest.approx(level * tone(2), abs=1e-3)


def test_a_dropout_does_not_move_what_follows(tmp_path):
    samples = read(
        Recording(write_sound(tmp_path / "a.mka", np.concatenate([silence(4), tone(1)]), skip=1))
    )
    assert (np.abs(samples) > 0.1).argmax() / 16_000 == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.wav", "pcm_s16le"),
        ("a.flac", "flac"),
        ("a.mka", "flac"),
        ("a.mp3", "mp3"),
        ("a.opus", "libopus"),
    ],
)
def test_of_a_cut_file_the_start_is_kept(tmp_path, name, codec):
    path = write_sound(tmp_path / name, tone(20), codec=codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    recording = Recording(path)
    assert 5 < len(read(recording)) / 16_000 < 12
    [warning] = recording.warnings
    assert "cut off at 00:00:" in warning


@pytest.mark.parametrize("tag", [b"", b"TAG".ljust(128, b"x")])
def test_an_mp3_that_states_no_length_is_found_cut(tmp_path, tag):
    path = write_sound(tmp_path / "a.mp3", tone(20), codec="mp3", options={"write_xing": "0"})
    path.write_bytes(data := path.read_bytes() + tag)
    read(whole := Recording(path))
    assert whole.warnings == []
    path.write_bytes(data[: len(data) // 2 + 1])
    read(cut := Recording(path))
    assert len(cut.warnings) == 1 and "cut off at 00:00:" in cut.warnings[0]


def test_damage_in_the_middle_is_named_and_moves_nothing(tmp_path):
    path = write_sound(tmp_path / "a.m4a", np.concatenate([tone(20), silence(2)]), codec="aac")
    data = bytearray(path.read_bytes())
    data[len(data) // 3 : len(data) // 2] = b"\xff" * (len(data) // 2 - len(data) // 3)
    path.write_bytes(data)
    loud = np.flatnonzero(np.abs(read(recording := Recording(path))) > 0.1)
    assert loud[-1] / 16_000 == pytest.approx(20, abs=0.1)
    assert "damaged, first at 00:00:0" in recording.warnings[0]


def test_each_unusable_file_gets_its_cause(tmp_path):
    with av.open(str(tmp_path / "mute.mp4"), "w") as container:
        stream = container.add_stream("mpeg4", 5, width=16, height=16)
        container.mux([*stream.encode(av.VideoFrame(16, 16, "yuv420p")), *stream.encode(None)])
    cut = write_sound(tmp_path / "cut.m4a", tone(5), codec="aac")
    cut.write_bytes(cut.read_bytes()[:5000])
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("no sound at all " * 99)
    causes = {"mute.mp4": "has no sound", "cut.m4a": "cut off", "empty.wav": "is empty"}
    causes |= {"text.wav": "no sound or video file", "absent.wav": "does not exist", "": "regular"}
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read(Recording(tmp_path / name))
    with pytest.raises(InputError, match="longer than"):
        Recording(write_sound(tmp_path / "long.wav", tone(3)), longest=2)


def test_a_playlist_leads_neither_to_a_file_nor_to_the_network(tmp_path, monkeypatch):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)

    monkeypatch.chdir(tmp_path)
    secret = write_sound(tmp_path / "secret.ts", tone(2), codec="mp2")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"
        lists = {
            "a.m3u8": hls.format(secret),
            "b.m3u8": hls.format(f"http://127.0.0.1:{server.server_port}/a.ts"),
            "c.mp4": "ffconcat version 1.0\nfile secret.ts\n",
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(InputError, match="is a playlist"):
                Recording(tmp_path / name)
        server.shutdown()
    assert asked == []
    with av.open("a.m3u8") as unguarded:  # So the guard is what stopped it.
        assert unguarded.streams.audio


def test_tracks_are_named_and_can_be_chosen(tmp_path):
    path = write_sound(tmp_path / "a.mka", silence(1), tone(1), languages=["eng", "fre"])
    assert "1 (eng), 2 (fre); track 1" in Recording(path).warnings[0]
    for track in (2, "2", "fr", "French"):
        assert read(recording := Recording(path, track)).max() > 0.2
        assert recording.warnings == []
    with pytest.raises(InputError, match=r"no audio track 3; choose from 1 \(eng\), 2"):
        Recording(path, 3)
