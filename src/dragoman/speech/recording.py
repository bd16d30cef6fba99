"""Reads the sound of a sound or video file as a stream, in the one form that Whisper takes."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from dragoman.arrays import Floats
from dragoman.documents.subtitles.new_file import clock
from dragoman.documents.subtitles.timeline import TIME, seconds
from dragoman.errors import InputError
from dragoman.text.languages import named, same

RATE = 16_000
MAX_SECONDS = 24 * 3600
_PLAYLISTS = (b"#EXTM3U", b"ffconcat", b"[playlist]", b"<MPD", b"<playlist", b"v=0")
_LEAST_GAP = 0.1  # Seconds. Less than this between two packets is the rounding of their times.
_MISSING = 1.0  # Seconds by which a whole file's sound may fall short of what its header says.
_CANCELLED = 10  # Channels whose difference has this many times their sum's energy are opposed.
_LONGEST_OGG_PAGE = 65_307


class Recording:
    """One audio track. Its time 0 is where the file begins to play."""

    def __init__(
        self, path: Path, track: int | str | None = None, name: str = "", longest: int = MAX_SECONDS
    ) -> None:
        """`track` is a number from 1, or a language. `name` is the file's name in messages."""
        self.path, self.name, self._longest = path, name or str(path), longest
        self.warnings: list[str] = []
        """They are complete once `blocks` has ended."""
        self.seconds_read = 0.0
        with self._opened() as container:
            if not (tracks := list(container.streams.audio)):
                raise InputError(f"{self.name} has no sound; give a file with an audio track")
            stream = self._chosen(tracks, track)
            self.track = tracks.index(stream) + 1
            self._declared = _declared_end(container, stream)
            self.seconds = self._declared or (container.duration or 0) / av.time_base
            """Its length as the file states it, or 0."""
        self._check_length(self.seconds)

    @contextmanager
    def _opened(self) -> Iterator[av.container.InputContainer]:
        if not self.path.is_file():
            cause = "is not a regular file" if self.path.exists() else "does not exist"
            raise InputError(f"{self.name} {cause}; give a sound or video file")
        with self.path.open("rb") as file:
            try:
                # FFmpeg gets an open file and may use no protocol, so a playlist leads nowhere.
                container = av.open(file, "r", container_options={"protocol_whitelist": "none"})
            except (av.FFmpegError, OSError):
                file.seek(0)
                raise InputError(f"{self.name} {_why_unreadable(file.read(512))}") from None
            with container:
                yield container

    def _chosen(self, tracks: list[av.AudioStream], track: int | str | None) -> av.AudioStream:
        listed = ", ".join(_described(number, each) for number, each in enumerate(tracks, 1))
        if track is None:
            default = av.stream.Disposition.default
            chosen = next((each for each in tracks if default in each.disposition), tracks[0])
            if tracks[1:]:
                self.warnings.append(
                    f"it has the audio tracks {listed}; track {tracks.index(chosen) + 1} is "
                    "transcribed, and --track chooses another"
                )
            return chosen
        for number, each in enumerate(tracks, 1):
            own, asked = named(each.language or ""), named(str(track))
            if str(track) == str(number) or (own and asked and same(own, asked)):
                return each
        raise InputError(f"{self.name} has no audio track {track}; choose from {listed}")

    def blocks(self) -> Iterator[Floats]:
        """Mono samples at `RATE`. Silence fills the gaps, so that later times stay right."""
        mixer = _Mixer()
        for time, frame in self._frames():
            self._check_length(time)
            while time - self.seconds_read > _LEAST_GAP:
                yield self._counted(np.zeros(int(RATE * min(time - self.seconds_read, 1)), "f4"))
            yield self._counted(mixer.mono(np.nan_to_num(frame.to_ndarray()).clip(-1, 1)))
        if not self.seconds_read:
            raise InputError(
                f"{self.name} is damaged, and none of its sound can be read; get a whole copy"
            )
        if self.seconds_read < self._declared - _MISSING:
            self.warnings.append(
                f"it is cut off at {clock(self.seconds_read)} of {clock(self._declared)}; what "
                "comes before is transcribed"
            )

    def _counted(self, samples: Floats) -> Floats:
        self.seconds_read += len(samples) / RATE
        self._check_length(self.seconds_read)
        return samples

    def _frames(self) -> Iterator[tuple[float, av.AudioFrame]]:
        """Resampled frames, each with its time."""
        form, resampler = None, av.AudioResampler()
        for time, frame in self._decoded():
            # A broadcast may change between stereo and surround.
            if form != (form := (frame.format.name, frame.layout.name, frame.rate)):
                yield from ((0, rest) for rest in resampler.resample(None))
                layout = "stereo" if frame.layout.nb_channels == 2 else "mono"
                resampler = av.AudioResampler("fltp", layout, RATE)
            frame.pts = None
            yield from ((time, each) for each in resampler.resample(frame))
        yield from ((0, rest) for rest in resampler.resample(None))

    def _decoded(self) -> Iterator[tuple[float, av.AudioFrame]]:
        damaged: list[float] = []
        with self._opened() as container:
            stream = container.streams.audio[self.track - 1]
            start = (container.start_time or 0) / av.time_base
            mp3_frames = _Mp3Frames() if container.format.name == "mp3" else None
            try:
                for packet in container.demux(stream):
                    try:
                        frames = stream.decode(packet)
                    except av.FFmpegError:
                        frames = []
                        damaged.append(self.seconds_read)
                    if packet.is_corrupt or (mp3_frames and mp3_frames.is_cut(packet)):
                        damaged.append(self.seconds_read)
                    yield from (((frame.time or start) - start, frame) for frame in frames)
            except (av.FFmpegError, OSError):
                damaged.append(self.seconds_read)
            if container.format.name == "ogg" and _lacks_last_ogg_page(self.path):
                damaged.append(self.seconds_read)
        if damaged and damaged[0] > self.seconds_read - _MISSING:
            if self.seconds_read >= self._declared - _MISSING:
                self.warnings.append(
                    f"it is cut off at {clock(self.seconds_read)}; what comes before is transcribed"
                )
        elif damaged:
            self.warnings.append(
                f"it is damaged, first at {clock(damaged[0])}; words may be missing there"
            )

    def _check_length(self, seconds: float) -> None:
        if seconds > self._longest:
            raise InputError(
                f"{self.name} is longer than {self._longest // 3600} hours; cut it into parts"
            )


class _Mixer:
    """A microphone on the wrong kind of plug gives one channel as the negative of the other.
    That sounds normal through headphones, and the mean of the two is silence."""

    def __init__(self) -> None:
        self._in_sum = self._in_difference = 0.0  # Energies of the last second or so.

    def mono(self, channels: Floats) -> Floats:  # [1 or 2, samples] -> [samples]
        if len(channels) == 1:
            return channels.ravel()
        both: Floats = (channels[0] + channels[1]) / 2
        apart: Floats = (channels[0] - channels[1]) / 2
        kept = math.exp(-len(both) / RATE)
        self._in_sum = kept * self._in_sum + float(both @ both)
        self._in_difference = kept * self._in_difference + float(apart @ apart)
        return apart if self._in_difference > _CANCELLED * self._in_sum else both


class _Mp3Frames:
    """An MP3 need not state its length, and FFmpeg decodes half a frame without complaint."""

    def __init__(self) -> None:
        self._sizes: dict[bytes, int] = {}

    def is_cut(self, packet: av.Packet[av.AudioStream]) -> bool:
        """The first three bytes of a frame decide its size, so earlier frames tell what is due."""
        return packet.size < self._sizes.setdefault(bytes(packet)[:3], packet.size)


def _lacks_last_ogg_page(path: Path) -> bool:
    """Ogg does not state its length, but it marks the page that ends a stream."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _LONGEST_OGG_PAGE))
        page = file.read().rpartition(b"OggS\0")[2]  # What follows its signature and version.
    if len(page) < 22:
        return True
    is_last, sizes = page[0] & 4, page[22 : 22 + page[21]]
    return not is_last or len(page) < 22 + page[21] + sum(sizes)


def _declared_end(container: av.container.InputContainer, stream: av.AudioStream) -> float:
    """0 if the header does not say. The picture of a video may well go on after its sound."""
    if container.duration_estimation_method == "bitrate":
        return 0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    hours, _, rest = stream.metadata.get("DURATION", "").partition(":")  # Matroska's.
    return seconds(f"{hours}:{rest[:9]}") if re.fullmatch(TIME, f"{hours}:{rest[:9]}") else 0


def _described(number: int, track: av.AudioStream) -> str:
    labels = [track.language, track.metadata.get("title"), track.metadata.get("name")]
    shown = "".join(filter(str.isprintable, ", ".join(filter(None, labels))))[:60]
    return f"{number} ({shown})" if shown else str(number)


def _why_unreadable(head: bytes) -> str:
    if not head:
        return "is empty; give a sound or video file"
    if any(mark in head for mark in _PLAYLISTS):
        return "is a playlist, and those are never followed; give the recording itself"
    if head[4:8] == b"ftyp":
        return "is cut off or damaged, and has lost its index; get a whole copy"
    return "is damaged, or is no sound or video file; check that a player can open it"
