"""Shows a text's markup inline, as in "Click <b>Save</b>", and reads it back from an answer."""

import html
import re
from collections import Counter

from dragoman.text.marked import BREAKS, MARKUP, Brief, Inline, Mark, Marked, Tag

_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#39|#x27);")
_OPENING = re.compile(r"<([^\s/>]+)[^<>]*(?<!/)>")


class BrokenMarkup(ValueError):
    """The message is a fault of the answer."""


class Shown:
    def __init__(self, source: Marked, brief: Brief) -> None:
        self._source, self._names = source, brief.tags
        self._atoms = {atom: name for atom, name in brief.atoms if atom in source.text}
        self._spellings = {ord(atom): name for atom, name in self._atoms.items()}
        self._closings = [_closing(name) for name in brief.tags]
        # A bookmark or the like at either end stays there, so the model need not carry it.
        self._fixed = {
            index: tag.start > 0
            for index, tag in enumerate(source.tags)
            if not self._closings[index] and tag.parent < 0 and tag.start in (0, len(source.text))
        }
        self._around_all = [
            index
            for index, tag in enumerate(source.tags)
            if self._closings[index] and (tag.start, tag.end) == (0, len(source.text))
        ]
        marks: list[list[Mark[str]]] = [
            [Mark("open", name), Mark("close", closing)]
            if closing
            else [Mark("anchor", "" if index in self._fixed else name)]
            for index, (name, closing) in enumerate(zip(brief.tags, self._closings, strict=True))
        ]
        inline = Inline[str]([])
        inline.tags = marks
        self.text = self.spelt(
            "".join(part if isinstance(part, str) else part.raw for part in inline.parts(source))
        )

    def spelt(self, text: str) -> str:
        """Puts the names of the atoms in place of their characters."""
        return text.translate(self._spellings)

    def read(self, answer: str) -> Marked:
        """Raises `BrokenMarkup` unless each tag is there once, inside the same tags as before."""
        answer = MARKUP.sub("", answer) if self._atoms else answer
        for index in reversed(self._around_all):  # A model may leave out what encloses everything.
            if self._names[index] not in answer and self._closings[index] not in answer:
                answer = f"{self._names[index]}{answer}{self._closings[index]}"
        known = {*self._names, *self._closings, *self._atoms.values()} - {""}
        longest_first = sorted(known, key=len, reverse=True)
        pieces = re.split(f"({'|'.join(map(_pattern, longest_first)) or '(?!)'})", answer)
        names = {_squeezed(name): name for name in known}
        waiting: dict[tuple[str, int], list[int]] = {}
        for index, tag in reversed(list(enumerate(self._source.tags))):
            if index not in self._fixed:
                waiting.setdefault((self._names[index], tag.parent), []).append(index)
        atoms: dict[str, list[str]] = {}
        for atom in reversed(MARKUP.findall(self._source.text)):
            atoms.setdefault(self._atoms.get(atom, ""), []).append(atom)

        has_entities = bool(_ENTITY.search(self._source.text))
        texts, length, stack = [], 0, [-1]
        tags: dict[int, Tag] = {}
        for at, piece in enumerate(pieces):
            name = (piece if piece in known else names[_squeezed(piece)]) if at % 2 else None
            if name is None:
                # A model that sees tags may escape the text between them.
                text = piece if has_entities else _ENTITY.sub(lambda e: html.unescape(e[0]), piece)
            elif name in atoms:
                # The branches of an ICU message may repeat an atom. The rules count them.
                text = atoms[name].pop() if len(atoms[name]) > 1 else atoms[name][0]
            else:
                text = ""
                if stack[-1] >= 0 and name == self._closings[stack[-1]]:
                    index = stack.pop()
                    tags[index] = tags[index]._replace(end=length)
                elif free := waiting.get((name, stack[-1])):
                    tags[index := free.pop()] = Tag(length, length, stack[-1])
                    stack += [index] if self._closings[index] else []
                else:
                    raise BrokenMarkup(f"the tag {name} is repeated or out of place")
            texts.append(text)
            length += len(text)
        tags |= {index: Tag(length * end, length * end, -1) for index, end in self._fixed.items()}
        if stack[-1] >= 0:
            raise BrokenMarkup(f"the translation lacks {self._closings[stack[-1]]}")
        if lost := [name for index, name in enumerate(self._names) if index not in tags]:
            raise BrokenMarkup(f"the translation lacks the tag {lost[0]}")
        marked = Marked("".join(texts), tuple(tags[index] for index in range(len(tags))))
        self._check(marked)
        return marked

    def _check(self, marked: Marked) -> None:
        for name, old, new in zip(self._names, self._source.tags, marked.tags, strict=True):
            had_words = any(map(str.isalnum, self._source.text[old.start : old.end]))
            if had_words and not marked.text[new.start : new.end].strip():
                raise BrokenMarkup(f"the tag {name} has no text in it")
        due, there = (Counter(re.findall(f"[{BREAKS}]", m.text)) for m in (self._source, marked))
        for atom, name in self._atoms.items():
            if name and due[atom] != there[atom]:
                shown = "line breaks" if name == "\n" else "tabs" if name == "\t" else name
                raise BrokenMarkup(f"the translation has more or fewer {shown} than the source")


def _closing(name: str) -> str:
    """It is empty for a tag that stands alone."""
    opening = _OPENING.fullmatch(name)
    return f"</{opening[1]}>" if opening else ""


def _pattern(name: str) -> str:
    """Models vary the spaces and the quotes in a tag, and put spaces before a line break."""
    if name == "\n":
        return r"(?<! ) *\n *"
    if not (name.startswith("<") and name.endswith(">")):
        return re.escape(name)
    return re.sub(r"(?:\\ )?/>\Z", " ?/>", re.escape(name)).replace('"', "[\"']")


def _squeezed(name: str) -> str:
    return name.replace(" ", "").replace("'", '"')
