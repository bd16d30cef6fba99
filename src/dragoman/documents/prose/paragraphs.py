"""A document of prose, as a row of blocks with gaps between them."""

import itertools
import json
import re
from dataclasses import dataclass

from dragoman.documents.core.document import Document, Segment
from dragoman.documents.core.splice import Block, Splice
from dragoman.documents.formats import Format
from dragoman.documents.prose.transplant import runs_of
from dragoman.documents.subtitles.timeline import Subtitles
from dragoman.files import text_digest
from dragoman.text.marked import Inline

_LANDMARK = re.compile(r"\d+|`[^`]+`|https?://[\w./#-]*\w")
# What we add to a translated heading, so that links still find it.
ANCHORS = r'(?:\s*+<a id="[^"<>]*+"></a>| \\?\{#[^{}]*+\})'
_RULE = re.compile(r"""([-=~^*+"'])\1{2,}""")


@dataclass(eq=False)
class Paragraph:
    """A block of a text file, or a segment of an office file."""

    block: Block
    splice: Splice | None
    digest: str = ""
    is_relinked: bool = False
    """Whether a source's paragraph has other links than in its file."""

    @property
    def raw(self) -> str:
        block = self.block
        if self.splice:
            return self.splice.text[block.start : block.end]
        # An office file's paragraph is known with its line breaks, also those inside a sentence.
        runs = runs_of(block.segments[0])
        return Inline(runs.parts).marked.text if runs else self.text

    @property
    def text(self) -> str:
        return " ".join(segment.source.text for segment in self.block.segments)


class Prose:
    def __init__(self, format: Format, data: bytes, document: Document, is_source: bool) -> None:
        self._name, self.data, self.document = format.name, data, document
        self.is_packed = format.container == "zip" or format.name == "ipynb"
        """Whether its prose is not in one text, so that the file can only be made anew."""
        self.is_plain_text = format.name == "text"
        self.timeline = document.timeline if isinstance(document, Subtitles) else None
        self.paragraphs: list[Paragraph] = []
        self._original: Prose | None = None
        seen = set()
        for segment in document.segments:
            if not isinstance(splice := segment.writer, Splice):
                self.paragraphs.append(Paragraph(Block(0, 0, [segment]), None))
            elif splice not in seen:
                seen.add(splice)
                self.paragraphs += [Paragraph(block, splice) for block in splice.blocks()]
        self.splice = self.paragraphs[0].splice if seen and not self.is_packed else None
        self.text = self.splice.text if self.splice else ""
        for paragraph in self.paragraphs:
            paragraph.digest = prose_digest(paragraph.raw, *self._layout(paragraph) * is_source)
        for passage in self.passages() if is_source else ():
            # A sentence that runs through several cues is translated as a whole.
            whole = text_digest(*(paragraph.digest for paragraph in passage))
            for index, paragraph in enumerate(passage if len(passage) > 1 else ()):
                paragraph.digest = text_digest(whole, str(index))

    def known_as(self, original: "Prose") -> "Prose":
        """For a source whose links we have rewritten. It takes the digests and the gaps of the
        original, so that our own links never count as a change of the source."""
        if len(self.paragraphs) != len(original.paragraphs):
            return original
        self._original = original
        for ours, theirs in zip(self.paragraphs, original.paragraphs, strict=True):
            ours.digest, ours.is_relinked = theirs.digest, ours.raw != theirs.raw
        return self

    def _layout(self, paragraph: Paragraph) -> list[str]:
        """The layout that a kept translation would not follow if the source changed it."""
        block = paragraph.block
        if self._name == "rst":
            return [str(block.start - self.text.rfind("\n", 0, block.start))]
        if not (runs := block.segments and runs_of(block.segments[0])):
            return []
        looks = (
            runs.dialect.look(format) if isinstance(part, str) else part.kind
            for part, format in runs.formatted()
            if isinstance(part, str) or part.kind != "anchor"
        )
        return [look for look, _ in itertools.groupby(looks)]

    def passages(self) -> list[list[Paragraph]]:
        passages: list[list[Paragraph]] = []
        for paragraph in self.paragraphs:
            if not (passages and paragraph.block.follows):
                passages.append([])
            passages[-1].append(paragraph)
        return passages

    def gaps(self) -> list[str]:
        """The `raw_gaps` as they are compared: a subtitle's has its whole time, and no number."""
        if not self.timeline:
            return self.raw_gaps()
        texts = [*(paragraph.raw for paragraph in self.paragraphs), ""]
        return list(map(self.timeline.whole, self.raw_gaps(), texts))

    def raw_gaps(self) -> list[str]:
        """The text before each paragraph, and after the last. All are empty in a packed format."""
        if self._original:
            return self._original.gaps()
        ends = [0, *(paragraph.block.end for paragraph in self.paragraphs)]
        starts = [*(paragraph.block.start for paragraph in self.paragraphs), len(self.text)]
        return [self.text[end:start] for end, start in zip(ends, starts, strict=True)]

    def shapes(self) -> list[str]:
        """The markup that begins each paragraph, such as a heading's # or a list item's tag."""
        shapes = []
        for gap in self.gaps()[:-1]:
            tail = re.sub(ANCHORS, "", gap[-200:])
            tags = re.findall(r"<(\w+)", tail) if self._name == "html" else []
            shape = tags[-1] if tags else re.sub(r"[\s\d\"']", "", tail.rpartition("\n")[2])
            shapes.append(re.sub("[*+]", "-", shape))
        return shapes

    def landmarks(self) -> list[str]:
        """What translating leaves alone: the code or times before a paragraph, and its numbers."""
        marks = []
        for (gap, after), paragraph in zip(
            itertools.pairwise(self.gaps()), self.paragraphs, strict=True
        ):
            if anchor := re.match(ANCHORS, after):
                marks.append(re.sub(r"\W|\b(?:a|id)\b", "", anchor[0]))
                continue
            if times := re.findall(r"\d+:\d\d[.,]\d+", gap[-200:]):
                marks.append(" ".join(times[-2:]))
                continue
            lines = re.sub(ANCHORS, "", gap[-2000:]).strip().count("\n")
            has_code = lines > 1 and self._name not in ("html", "rst")
            code = gap_digest(gap, loosely=True) if has_code else ""
            marks.append(code or " ".join(sorted(_LANDMARK.findall(paragraph.raw))))
        return marks

    def encodable(self, text: str) -> str:
        """Writes a reference for each character that the encoding lacks, if the format has any."""
        has_references = self._name in ("html", "markdown", "mdx")
        return self.splice.with_references(text) if self.splice and has_references else text

    def rest(self) -> str:
        """For a packed format, a digest of all but the prose. A zip file's covers the prose too.

        Git merges notebooks by line, so a notebook's digest must outlast an edit of a paragraph.
        """
        if self._original:
            return self._original.rest()
        if self._name != "ipynb":
            return text_digest(self.data)
        notebook = json.loads(self.data, strict=False)
        cells = [cell for cell in notebook["cells"] if cell.get("cell_type") == "markdown"]
        text, gaps, at = "\0".join("".join(cell.pop("source", "")) for cell in cells), [], 0
        for paragraph in self.paragraphs:
            if (start := text.find(paragraph.raw, at)) >= 0:
                gaps.append(gap_digest(text[at:start], loosely=True))
                at = start + len(paragraph.raw)
        return text_digest(json.dumps(notebook), *gaps, gap_digest(text[at:], loosely=True))


def prose_digest(raw: str, *layout: str) -> str:
    """A paragraph's digest, which is the same however the text is wrapped."""
    return text_digest(" ".join(raw.split()), *layout)


def segment_digest(segment: Segment) -> str:
    return prose_digest(segment.source.text)


def gap_digest(gap: str, loosely: bool = False) -> str:
    """`loosely` leaves out white space, the length of rules, and the anchors that we add."""
    if loosely:
        gap = _RULE.sub(r"\1\1\1", "".join(re.sub(rf"(?<!\s){ANCHORS}", "", gap).split()))
    return text_digest(gap.replace("\r\n", "\n"))[:8]
