"""How a file lays its members out, so that a new one can be written in the same way."""

import re
from collections import Counter
from functools import cached_property
from itertools import islice, pairwise

from dragoman.documents.core.catalogue import Catalogue
from dragoman.documents.core.entries import Member
from dragoman.documents.core.splice import NEWLINE

# Only white space, separators and comments stand between members, so this serves every format.
_COMMENT = r"<!--.*?-->|/\*.*?\*/|(?:#|//|!)[^\r\n]*+"
_BETWEEN = re.compile(rf"(?P<comment>{_COMMENT})|(?P<comma>,)|(?P<line>\r\n?|\n)", re.DOTALL)
_LAYOUT_BREAKS = {
    "brackets": re.compile(r"(?<=\n)[ \t]*+"),
    "indentation": re.compile(r"(?<=\n)[ \t]*+(?![\r\n]|\Z)"),
    "tags": re.compile(r"(?:(?<=>\n)|(?<=\A\n))[ \t]*+(?=<|\Z)"),
}
_SAMPLED = 50


class Layout:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.text = catalogue, catalogue.splice.text
        self.newline = catalogue.splice.newline
        self._indices: dict[Member, dict[Member, int]] = {}

    def line_start(self, at: int) -> int:
        splice = self.catalogue.splice
        return splice.line_starts[splice.line(at) - 1]

    def begins_line(self, member: Member) -> bool:
        start = member.start
        while start and self.text[start - 1] in " \t":
            start -= 1
        return not start or self.text[start - 1] in "\r\n"

    def indentation(self, member: Member) -> str:
        """Of the line on which it begins."""
        found = re.compile(r"[ \t]*").match(self.text, self.line_start(member.start))
        return found[0] if found else ""

    @cached_property
    def step(self) -> str | None:
        """How much deeper than their container the file indents members, if it shows that."""
        waiting = [self.catalogue.root]
        for container in islice(waiting, _SAMPLED**2):
            inner = (child for child in container.children[:_SAMPLED] if self.begins_line(child))
            own = self.indentation(container)
            if deeper := next(map(self.indentation, inner), "").removeprefix(own):
                return deeper
            waiting += (child for child in container.children if child.children)
        return None

    def index(self, member: Member) -> int:
        parent = member.parent
        assert parent
        if parent not in self._indices:
            self._indices[parent] = {child: at for at, child in enumerate(parent.children)}
        return self._indices[parent][member]

    def gap_before(self, member: Member) -> tuple[int, int]:
        parent, index = member.parent, self.index(member)
        assert parent and parent.inside
        return parent.children[index - 1].end if index else parent.inside.start, member.start

    def gap_after(self, member: Member) -> tuple[int, int]:
        parent, index = member.parent, self.index(member) + 1
        assert parent and parent.inside
        if index < len(parent.children):
            return member.end, parent.children[index].start
        # A container that no bracket closes ends with its last member, before that line's comment.
        return member.end, parent.inside.end if parent.inside.end < parent.end else len(self.text)

    def comma(self, member: Member) -> int | None:
        """Where the one after it stands."""
        found = _BETWEEN.finditer(self.text, *self.gap_after(member))
        return next((token.start() for token in found if token["comma"]), None)

    def end_of_line(self, member: Member) -> int:
        """After the comma and the comments that follow it on its line."""
        end = member.end
        for token in _BETWEEN.finditer(self.text, *self.gap_after(member)):
            if token["line"]:
                break
            end = token.end()
        return end

    def start_of_note(self, member: Member) -> int:
        """Where the comments right above it begin, or else the member itself."""
        start, end = self.gap_before(member)
        first, breaks, is_own_line = None, 0, not start
        for token in _BETWEEN.finditer(self.text, start, end):
            if token["line"]:
                breaks, is_own_line = breaks + 1, True
                first = None if breaks > 1 else first
            elif token["comment"]:
                breaks, first = 0, token.start() if first is None and is_own_line else first
        return member.start if first is None else first

    def has_comments(self, start: int, end: int) -> bool:
        return any(token["comment"] for token in _BETWEEN.finditer(self.text, start, end))

    def ends_in_comment(self, start: int, end: int) -> bool:
        """Whether a comment that runs to the end of its line would swallow what is put at `end`."""
        tokens = list(_BETWEEN.finditer(self.text, start, end))[-1:]
        return any(token[0].startswith(("//", "#")) for token in tokens)

    def line_breaks(self, container: Member) -> int | None:
        """How many usually stand between two of its members. Two make an empty line."""
        counts = Counter(
            len(NEWLINE.findall(self.text, self.end_of_line(one), self.start_of_note(other)))
            for one, other in pairwise(container.children[-_SAMPLED:])
        )
        return max(1, min(2, counts.most_common(1)[0][0])) if counts else None


def reindented(text: str, source: Layout, member: Member, target: Layout, indentation: str) -> str:
    """Some of a source member's text, for a place with this indentation in the target."""
    text, old = NEWLINE.sub("\n", text), source.indentation(member)
    nesting = source.catalogue.syntax.nesting
    old_step, new_step = source.step, target.step or source.step

    def moved(found: re.Match[str]) -> str:
        rest = found[0].removeprefix(old)
        if not (old_step and new_step) or text.startswith("- "):
            return indentation + rest
        # Where indentation has a meaning, all the lines have to move by the same amount.
        levels = len(rest) // len(old_step)
        levels = min(levels, 1) if nesting == "indentation" else levels
        return indentation + new_step * levels + rest[len(old_step) * levels :]

    if pattern := _LAYOUT_BREAKS.get(nesting):
        text = pattern.sub(moved, text)
    return text.replace("\n", target.newline)
