"""Makes small subtitle files, and takes them apart. A cue is its start, its end and its text."""

import re

_SCRIPT = (
    "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
)


def subtitles(format, *cues):
    """All times are within the first minute."""
    if format == "ass":
        line = "Dialogue: 0,0:00:{:05.2f},0:00:{:05.2f},Default,,0,0,0,,{}\n"
        return _SCRIPT + "".join(line.format(a, b, t.replace("\n", r"\N")) for a, b, t in cues)
    times = [f"00:00:{a:06.3f} --> 00:00:{b:06.3f}" for a, b, _ in cues]
    if format == "srt":
        times = [f"{n}\n{each.replace('.', ',')}" for n, each in enumerate(times, 1)]
    body = "\n".join(f"{time}\n{cue[2]}\n" for time, cue in zip(times, cues, strict=True))
    return f"WEBVTT\n\n{body}" if format == "vtt" else body


def cues(format, text):
    pattern = r"00:00:(\S+) --> 00:00:(\S+).*\n((?:.+\n?)*)"
    if format == "ass":
        pattern = r"Dialogue: 0,0:00:([\d.]+),0:00:([\d.]+),(?:[^,]*,){6}(.*)"
    return [
        (float(start.replace(",", ".")), float(end.replace(",", ".")), said.strip())
        for start, end, said in re.findall(pattern, text)
    ]


def headers(data):
    """Each cue's start, its end, and its other fields."""
    time = rb"([\d:]+[.,]\d+)"
    pattern = rb"%s --> %s(.*)|^(Dialogue:[^,]*),%s,%s,((?:[^,]*,){6})" % ((time,) * 4)
    found = re.findall(pattern, data, re.MULTILINE)
    return [
        (a or c, b or d, (rest + layer + fields).strip())
        for a, b, rest, layer, c, d, fields in found
    ]


def whole_cues(data, source):
    """The `headers`, in which the parts of each of the source's cues are joined again."""
    joined, ends = [], [end for _, end, _ in headers(source)]
    for start, end, fields in headers(data):
        if joined and joined[-1][1] != ends[len(joined) - 1]:
            assert joined[-1][1:] == (start, fields)
            start = joined.pop()[0]
        joined.append((start, end, fields))
    return joined
