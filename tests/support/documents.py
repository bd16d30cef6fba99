"""Runs documents through stand-ins for a model."""

import re

from hypothesis import strategies as st

from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.documents.editing.editor import Editor, read_translation
from dragoman.text.marked import Marked, Tag
from dragoman.text.protected import blotted


def same(marked):
    return marked


def shout(marked):
    """Capitals, but for the protected spans. Each tag keeps its place."""
    pairs = zip(marked.text, blotted(marked.text), strict=True)
    return marked._replace(text="".join(c.upper() if c == b < "\x7f" else c for c, b in pairs))


def mirror(marked):
    """Capitals, with the words and the tags in reverse order."""
    n = len(marked.text)
    text = re.sub(r"[A-Z]+", lambda word: word[0][::-1], shout(marked).text[::-1])
    return Marked(text, tuple(Tag(n - end, n - start, up) for start, end, up in marked.tags))


def saying(text):
    return lambda marked: Marked(text)


def read(format, data, source="en", target="de", **reading):
    data = data.encode() if isinstance(data, str) else data
    format = formats.named(format) if isinstance(format, str) else format
    return format.read(data, Reading(source, target, **reading))


def sources(format, data, **reading):
    """The segments' texts, with ¤ for markup that stands for a word or a break."""
    texts = (segment.source.text for segment in read(format, data, **reading).segments)
    return [re.sub("[\U000f0000-\U0010ffff]", "¤", text) for text in texts]


def translated(format, data, translate=shout, **reading):
    document = read(format, data, **reading)
    for segment in document.segments:
        segment.translation = translate(segment.source)
    return document.write().decode() if isinstance(data, str) else document.write()


def editor(format, data, translation, target="de"):
    """For editing `translation`, or with None a new file."""
    format, reading = formats.named(format), Reading("en", target, overwrite=True, syncing=True)
    source = format.read(encoded(data), reading).catalogue
    if translation is None:
        return Editor(format, source, source)
    is_bilingual = any(entry.source is not None for entry in source.entries.values())
    theirs = read_translation(format, encoded(translation), reading, is_bilingual)
    return Editor(format, source, theirs.catalogue)


def encoded(data):
    return data.encode() if isinstance(data, str) else data


def with_kept(format, data, translation, target="de"):
    """The source's file, with each value set to what its translated file has."""
    theirs = editor(format, data, translation, target).entries
    new = editor(format, data, None, target)
    for key, entry in new.entries.items():
        if key in theirs and theirs[key].raw != entry.raw:
            new.set_raw(key, theirs[key].raw)
    return new.write().decode() if isinstance(data, str) else new.write()


words = st.lists(st.sampled_from(["the", "old", "dog", "sees", "a", "cat"]), min_size=1, max_size=9)
phrases = words.map(" ".join)
awkward = st.text("ab é漢😀<>&\"'\\*_[]`|#%@?;]-.1", max_size=20).map(lambda s: f"x{s}x")
"""What a translation could hold that means something in a format."""


def jumbles(*pieces):
    return st.lists(st.sampled_from([*pieces, "word", " ", "\n", "\r\n"]), max_size=30).map("".join)
