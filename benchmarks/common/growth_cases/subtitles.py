"""SubRip, WebVTT and SubStation."""

TIMES = "00:00:01.000 --> 00:00:02.000\n"
EVENT = "Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,"
HEADS = {"srt": ("", f"\n1\n{TIMES}"), "vtt": ("WEBVTT\n", f"\n{TIMES}"), "ass": ("", EVENT)}
COMMON = ("word ", "Go on. ", " ", ".", "- ")
PIECES = {
    "srt": (*COMMON, ":", "1:", "-", "<i>o</i> ", "<i", "{\\an8}", "word\n", "\n", "1\n"),
    "vtt": ("word ", "&amp;", "<00:01.000>o ", "<v A>o\n", " \n"),
    "ass": (*COMMON, "{", "{}", "{\\i1}o{\\i0} ", "{\\b1}o", "o\\N", "\\h", "\\", "{\\p1}", ","),
}


def cases():
    for format, (file, cue) in HEADS.items():
        for text in ("The old dog.", "the old dog", "...word..."):
            yield format, f"cues of {text}", lambda n, f=file, c=f"{cue}{text}\n": f + c * n
        for piece in PIECES[format]:
            yield format, piece, lambda n, head=file + cue, p=piece: f"{head}1:1{p * n} word\n"
