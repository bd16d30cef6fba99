"""Adds a source's members to a translated file and removes others, with all else left as it is."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dragoman.documents.core.entries import Member
from dragoman.documents.editing.layout import Layout, reindented


class Change(NamedTuple):
    start: int
    end: int
    text: str = ""


class MemberEdits:
    def __init__(self, source: Layout, target: Layout) -> None:
        self._source, self._target = source, target
        self.added: dict[Member, str | None] = {}
        """Members of the source, with their containers. A text takes the place of a copy."""
        self.removed: dict[Member, int] = {}
        """Members of the target, each with the place from which on it is removed."""
        self.noted: dict[Member, int] = {}
        """Containers of the target whose notes go with them, each with the start of its note."""
        self._by_name: dict[Member, dict[str, Member]] = {}

    def child(self, container: Member, name: str) -> Member | None:
        if container not in self._by_name:
            self._by_name[container] = {child.name: child for child in container.children}
        return self._by_name[container].get(name)

    def counterpart(self, member: Member) -> Member | None:
        """The target's member that has the same path as the source's."""
        if not member.parent:
            return self._target.catalogue.root
        container = self.counterpart(member.parent)
        return container and self.child(container, member.name)

    def add(self, member: Member, text: str | None = None) -> None:
        self.added[member] = text
        if not (parent := member.parent):
            return
        if parent not in self.added:
            self.add(parent)
        if parent.inside and parent.inside.is_list:
            # A list's earlier items have to be there, or this one would take their place.
            for earlier in reversed(parent.children[: self._source.index(member)]):
                if earlier in self.added or self.counterpart(earlier):
                    break
                self._add_whole(earlier)

    def _add_whole(self, member: Member) -> None:
        self.added[member] = None
        for child in member.children:
            self._add_whole(child)

    def changes(self) -> list[Change]:
        source, target = self._source.catalogue.root, self._target.catalogue.root
        pairs: dict[Member, Member | None] = dict.fromkeys(self._thinned())
        pairs |= {theirs: ours for ours, theirs in self._shared(source, target)}
        return [change for pair in pairs.items() for change in self._in_container(*pair)]

    def _shared(self, ours: Member, theirs: Member) -> Iterator[tuple[Member, Member]]:
        """The containers that both files have, and that get new members."""
        yield ours, theirs
        for child in (child for child in ours.children if child in self.added):
            other = self.child(theirs, child.name)
            if other and other not in self.removed and other.children and child.children:
                yield from self._shared(child, other)
            elif other:  # It is empty, and makes way.
                self.removed.setdefault(other, other.start)

    def _thinned(self) -> Iterator[Member]:
        """The target's containers that lose members and stay. The others are removed as a whole."""
        containers = {member.parent for member in self.removed if member.parent}
        while containers:
            emptied = {each for each in containers if self._is_emptied(each)}
            yield from containers - emptied
            self.removed |= {each: self.noted.get(each, each.start) for each in emptied}
            containers = {each.parent for each in emptied if each.parent}

    def _is_emptied(self, container: Member) -> bool:
        layout, left = self._target, (c for c in container.children if c not in self.removed)
        if not container.parent or any(any(child.all_entries()) for child in left):
            return False
        if any(ours in self.added for ours in self._sources_of(container)):
            return False
        gaps = [(layout.gap_before(c)[0], self.removed.get(c, c.start)) for c in container.children]
        gaps.append((container.children[-1].end, container.end))
        return not any(layout.has_comments(*gap) for gap in gaps)

    def _sources_of(self, container: Member) -> Iterator[Member]:
        ours: Member | None = self._source.catalogue.root
        for name in container.path:
            ours = ours and self.child(ours, name)
        yield from filter(None, [ours])

    def _in_container(self, theirs: Member, ours: Member | None) -> Iterator[Change]:
        if self._is_inside_removed(theirs):
            return
        if not theirs.children:
            new = [child for child in ours.children if child in self.added] if ours else []
            yield from [self._filled(theirs, ours, new)] if new and ours else ()
            return
        before, after = self._placed(theirs, ours) if ours else ({}, {})
        staying = [child for child in theirs.children if child not in self.removed]
        if before or after or len(staying) < len(theirs.children):
            yield from self._rearranged(theirs, before, after)

    def _is_inside_removed(self, member: Member | None) -> bool:
        return bool(member and (member in self.removed or self._is_inside_removed(member.parent)))

    def _placed(
        self, theirs: Member, ours: Member
    ) -> tuple[dict[Member, list[Member]], dict[Member, list[Member]]]:
        """The new members that go before, and those that go after, each of the target's."""
        after: dict[Member, list[Member]] = {}
        leading: list[Member] = []
        first = previous = None
        for child in ours.children:
            other = self.child(theirs, child.name)
            is_new = child in self.added and (not other or other in self.removed)
            first, previous = first or other, other or previous
            if is_new:
                (after.setdefault(previous, []) if previous else leading).append(child)
        if not leading:
            return {}, after
        if not first and not (leading[0].name == "" or self._source.index(leading[0]) == 0):
            return {}, {theirs.children[-1]: leading}
        first = first or theirs.children[0]
        # A comment at the very top may be the file's header, or the note of its first entry.
        is_at_top = self._target.start_of_note(first) == 0 < first.start
        if not leading[0].name:  # What has no name of its own has to come first.
            return {theirs.children[0]: leading}, after
        if first in self.removed or is_at_top:
            return {}, after | {first: [*leading, *after.get(first, ())]}
        return {first: leading}, after

    def _rearranged(
        self,
        container: Member,
        before: Mapping[Member, Sequence[Member]],
        after: Mapping[Member, Sequence[Member]],
    ) -> Iterator[Change]:
        assert container.inside
        layout, separator, children = self._target, container.inside.separator, container.children
        last_old = next(
            (c for c in reversed(children) if c in after or c not in self.removed), None
        )
        last = after[last_old][-1] if last_old and last_old in after else last_old
        has_final_comma = bool(separator) and layout.comma(children[-1]) is not None
        breaks = layout.line_breaks(container) if before or after else None

        def spelt(new: Member, neighbour: Member) -> tuple[str, str]:
            gap, indentation = self._gap(new, neighbour, breaks)
            text = self._note(new, neighbour, indentation) + self._text(new, indentation, neighbour)
            return gap, text if new is last and not has_final_comma else text + separator

        for child in children:
            for new in before.get(child, ()):
                yield self._inserted_before(child, new, *spelt(new, child))
            if child in self.removed:
                yield from self._removal(child, bool(separator))
            elif separator and (child in after or child is last):
                comma, needs_comma = layout.comma(child), child is not last or has_final_comma
                if needs_comma and comma is None:
                    yield Change(child.end, child.end, separator)
                elif not needs_comma and comma is not None:
                    yield Change(comma, comma + 1)
            for new in after.get(child, ()):
                end, (gap, text) = layout.end_of_line(child), spelt(new, child)
                if separator:  # Some people put the comma at the start of the next line.
                    end = max(end, (layout.comma(child) or 0) + 1)
                if layout.newline not in gap and layout.ends_in_comment(child.end, end):
                    gap = layout.newline + layout.indentation(child)
                yield Change(end, end, gap + text)

    def _inserted_before(self, neighbour: Member, new: Member, gap: str, text: str) -> Change:
        assert neighbour.parent and neighbour.parent.inside
        if not new.name and not self._source.begins_line(new):  # It follows its container's name.
            at = neighbour.parent.inside.start
            return Change(at, at, text)
        at = self._target.start_of_note(neighbour)
        return Change(at, at, text + gap)

    def _removal(self, member: Member, has_comma: bool) -> Iterator[Change]:
        layout, text = self._target, self._target.text
        start, end = self.removed[member], member.end
        comma = layout.comma(member) if has_comma else None
        if comma is not None and text[end:comma].strip():
            yield Change(comma, comma + 1)
        elif comma is not None:
            end = comma + 1
        rest = text[end : end + 200].lstrip(" \t")
        if rest[:1] not in ("", "\r", "\n") and layout.begins_line(member):
            # A comment or another member stays on its line.
            yield Change(start, end + len(text[end : end + 200]) - len(rest))
            return
        gap_start = layout.gap_before(member)[0]
        before = text[gap_start:start]
        space = before[len(before.rstrip()) :]
        # An empty line before it stays, unless another follows it.
        if rest.strip() and rest.count("\n", 0, len(rest) - len(rest.lstrip())) < 2:
            space = space[space.rfind(layout.newline) :] if layout.newline in space else space
        yield Change(start - len(space), end)

    def _gap(self, new: Member, neighbour: Member, breaks: int | None) -> tuple[str, str]:
        """What goes between a new member and its neighbour, and the new one's indentation."""
        layout, container = self._target, neighbour.parent
        assert container and container.inside and new.parent
        lined = (c for c in (neighbour, *container.children[:2]) if layout.begins_line(c))
        if model := next(lined, None):
            indentation = layout.indentation(model)
        elif container.inside.separator or layout.catalogue.syntax.nesting == "tags":
            if len(container.children) > 1:
                is_spaced = layout.text[container.children[1].start - 1] == " "
            elif neighbour.assignment:
                is_spaced = layout.text[neighbour.assignment[1] - 1] == " "
            else:
                is_spaced = self._source.text[new.start - 1] == " "
            return " " if is_spaced else "", layout.indentation(neighbour)
        else:
            indentation = self._indentation(new, layout.indentation(container))
        breaks = breaks or self._source.line_breaks(new.parent) or 1
        return layout.newline * breaks + indentation, indentation

    def _indentation(self, member: Member, outer: str) -> str:
        """For a source's member, in a container whose indentation is `outer`."""
        source = self._source
        assert member.parent
        deeper = source.indentation(member).removeprefix(source.indentation(member.parent))
        is_list_item = source.text.startswith("- ", member.parent.start)
        if deeper == source.step and not is_list_item:
            deeper = self._target.step or deeper
        return outer + deeper

    def _note(self, new: Member, neighbour: Member, indentation: str) -> str:
        """The source's comment comes along if the translation repeats such comments."""
        source, target = self._source, self._target
        note = source.text[source.start_of_note(new) : new.start].strip()
        twin = note and new.parent and self.child(new.parent, neighbour.name)
        if not twin or not source.start_of_note(new):
            return ""
        ours = source.text[source.start_of_note(twin) : twin.start].split()
        theirs = target.text[target.start_of_note(neighbour) : neighbour.start].split()
        if not theirs or ours != theirs:
            return ""
        return reindented(note, source, new, target, indentation) + target.newline + indentation

    def _filled(self, theirs: Member, ours: Member, new: Sequence[Member]) -> Change:
        """A root that has no member yet."""
        layout, inside, source = self._target, theirs.inside, self._source
        assert inside and ours.inside
        if ours.start < ours.inside.start and theirs.start == inside.start:
            inner = layout.newline + self._text(ours, "", None)  # The file lacks the root's name.
        else:
            inner = self._children(ours, new, layout.indentation(theirs), None)
            is_closed = inside.end < theirs.end or bool(inside.brackets and inside.brackets[1])
            inner += layout.newline if is_closed and source.begins_line(new[-1]) else ""
        if inside.brackets:
            inner = inner if inside.start else inner.lstrip("\r\n")
            return Change(inside.start, inside.end, inner.join(inside.brackets))
        start = inside.start + len(layout.text[inside.start : inside.end].rstrip())
        if inside.end < theirs.end:
            if layout.ends_in_comment(inside.start, start) and inner[:1] not in "\r\n":
                inner = layout.newline + inner
            return Change(start, inside.end, inner)
        # An empty line keeps a header from becoming the first entry's note.
        gap = 2 * layout.newline if start else ""
        return Change(start, inside.end, gap + inner.lstrip("\r\n") + layout.newline)

    def _text(self, member: Member, indentation: str, model: Member | None) -> str:
        """A source's member as the target would write it. `model` is one of the target's."""
        source, target = self._source, self._target
        if (given := self.added.get(member)) is not None:
            return given
        if respelt := target.catalogue.syntax.respelt:
            return respelt(member)
        children = [
            child
            for child in member.children
            if child in self.added or not any(child.all_entries())
        ]
        start, end = member.start, member.inside.start if children and member.inside else member.end
        head = source.text[start:end]
        if member.assignment and model and model.assignment:
            usual = target.text[slice(*model.assignment)]
            # Values that are lined up in a column have more space than the next one needs.
            if usual.strip() and len(usual) <= len(" = "):
                first, last = (at - start for at in member.assignment)
                head = head[:first] + usual + head[last:]
        head = reindented(head, source, member, target, indentation)
        if not (children and member.inside):
            return head
        tail = source.text[member.inside.end : member.end]
        if tail and "\n" in source.text[member.children[-1].end : member.inside.end]:
            tail = target.newline + indentation + tail
        inner = self._children(member, children, indentation, model)
        return head + (inner if head else inner.lstrip("\r\n")) + tail

    def _children(
        self, member: Member, children: Sequence[Member], outer: str, model: Member | None
    ) -> str:
        assert member.inside
        source, parts = self._source, []
        breaks = source.line_breaks(member) or 1
        for index, child in enumerate(children):
            indentation = self._indentation(child, outer)
            if source.begins_line(child):
                gap = self._target.newline * (breaks if index else 1) + indentation
            else:
                gap = " " if source.text[child.start - 1] == " " else ""
            parts.append(gap + self._text(child, indentation, model))
        return member.inside.separator.join(parts)


def applied(text: str, changes: Sequence[Change]) -> str:
    """Changes at one place keep their order. Removals may overlap."""
    parts, at = [], 0
    for start, end, new in sorted(changes, key=lambda change: (change.start, change.end)):
        parts += [text[at:start], new]
        at = max(at, end)
    result = "".join([*parts, text[at:]])
    # A member that is removed from the first line takes no line break with it.
    return result if text[:1] in "\r\n" else result.lstrip("\r\n")
