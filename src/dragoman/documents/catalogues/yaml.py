"""YAML catalogues, as Rails, Symfony and Hugo have them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

from dragoman.documents.catalogues import keyed, recognition
from dragoman.documents.core.catalogue import Catalogue, Make, Syntax
from dragoman.documents.core.document import Document, Malformed, OtherFormat, Reading
from dragoman.documents.core.entries import Entry, Inside, Member
from dragoman.documents.core.splice import NEWLINE, Splice
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.messages.syntaxes.choosing import Library
from dragoman.documents.messages.values import is_prose
from dragoman.documents.plurals import plural_groups
from dragoman.documents.syntax import yaml_scalars
from dragoman.documents.syntax.yaml_scalars import Node
from dragoman.text import languages
from dragoman.text.plural_rules import CATEGORIES

# Rails reads these as names and signs.
_SETTINGS = re.compile(
    r"date\.order(?:\.\d+)?|i18n\.(?:plural|transliterate)\..*"
    r"|number\.(?:.*\.)?(?:round_mode|format\.unit)"
)
_NOTES = {"id", "description", "hash", "leftdelim", "rightdelim"}  # go-i18n's metadata keys.
_HTML_KEY = re.compile(r"(?:_|\b)html(?:\.[a-z0-9]+)?$")
_BARE = re.compile(r"&(?!#?\w{1,30};)|<(?![A-Za-z/!%])")
_ENDS_IN_BLOCK = re.compile(r"(?:^|\s)[|>][-+\d]{0,2}(?: +#.*)?[\r\n]")
_MARGIN = re.compile(r"(?<=[\r\n\x85\u2028\u2029]) *+(?![\r\n\x85\u2028\u2029])")
_FORM = re.compile(rf"\W?(?:{'|'.join([*CATEGORIES, *_NOTES])}|[01])\W?:\s")
_COLON = re.compile(r"\s*+:(?:[ \t]++[&!][^\s,\[\]{}]*+)*+")
_DASH = re.compile(r"(?:\s|#.*+)*+-")
_COMMENTS = re.compile(r"(?:\s*+#[^\r\n]*+){0,20}")


def read(data: bytes, reading: Reading) -> Document:
    try:
        splice = Splice(data, reading.encoding)
        roots = yaml_scalars.parse(splice.text, splice.error)
    except Malformed:
        # Templates such as Helm's are no YAML until they are filled in.
        if reading.in_folder:
            recognition.check_is_catalogue(reading, [], False)
        raise
    catalogue = Catalogue(splice, reading, Syntax("indentation"))
    reader = _Reader(catalogue, roots)
    trees = [reader.under_language(root) for root in roots]
    if reading.in_folder and not any(language for _, language in trees):
        _check_is_catalogue(roots, reading)
    catalogue.library = Library(splice.text, is_rails=any(language for _, language in trees))
    for tree, language in trees:
        reader.root = _name(language) if language else ""
        reader.document(tree, language)
    return catalogue.document()


def _inside(node: Node, start: int) -> Inside:
    is_list = node.kind == "sequence"
    if node.style:
        return Inside(node.start + 1, node.end - 1, ",", is_list)
    return Inside(start, node.end, is_list=is_list)


def _leaves(node: Node, key: str) -> Iterator[tuple[str, Node]]:
    if node.kind == "scalar":
        yield key, node
    for name, value in node.pairs():
        yield from _leaves(value, name.text)
    for item in node.children if node.kind == "sequence" else ():
        yield from _leaves(item, "-")


def _check_is_catalogue(roots: Sequence[Node], reading: Reading) -> None:
    found = [leaf for root in roots for leaf in _leaves(root, "") if leaf[0] not in ("id", "hash")]
    values = [(key, node.text if node.is_string else "") for key, node in found if node.text]
    is_plain = all(root.kind == "mapping" for root in roots) and not any(map(_has_list, roots))
    recognition.check_is_catalogue(reading, values, is_plain and all(text for _, text in values))


def _has_list(node: Node) -> bool:
    return node.kind == "sequence" or any(map(_has_list, node.children))


def _name(key: Node) -> str:
    """A Ruby symbol is the same key as its string."""
    return key.text if key.style else key.text.removeprefix(":")


def _path(parent: str, key: str) -> str:
    return f"{parent}.{key}" if parent else key


class _Reader:
    def __init__(self, catalogue: Catalogue, roots: Sequence[Node]) -> None:
        self._catalogue, self._roots = catalogue, roots
        self._splice, self._reading = catalogue.splice, catalogue.reading
        self._anchored: dict[str, Member] = {}
        self.root = ""
        """The language key above the messages, which is no part of their keys."""

    def under_language(self, root: Node) -> tuple[Node, Node | None]:
        """The messages of a document, and Rails' root key if it has one."""
        splice, reading = self._splice, self._reading
        # A mapping with an anchor may stand beside the root, for it to merge.
        pairs = [(k, v) for k, v in root.pairs() if self._language(k) or not v.anchor]
        if not pairs or not all(
            self._language(k) and (v.kind == "mapping" or v.start == v.end) for k, v in pairs
        ):
            return root, None

        def of(code: str | None) -> list[tuple[Node, Node]]:
            return [(k, v) for k, v in pairs if code and languages.same(self._language(k), code)]

        key, tree = (of(reading.language) or pairs)[0]
        line = splice.line(key.start)
        if reading.in_folder and reading.source and not of(reading.source):
            raise OtherFormat(line, f"its language is {_name(key)}, not {reading.source}")
        reading.check_language(_name(key), line)
        target = reading.target
        for other, _ in pairs:
            if other is not key and self._language(other) == target:
                raise splice.error(
                    other.start, f"it has {_name(other)} already; give each language its own file"
                )
            if other is not key:
                place = f"line {splice.line(other.start)}"
                splice.warnings.append(f"{place}: the messages under {_name(other)} are left as is")
        if target and target != self._language(key) and reading.language != target:
            name = languages.conventional(target)
            is_symbol = _name(key) != key.text
            spelt = f":{name}" if is_symbol else yaml_scalars.spelt(name, key, splice.text)
            splice.relabel(key.start, key.end, spelt, reading.syncing)
        return tree, key

    def _language(self, key: Node) -> str:
        name = _name(key)
        if name in (self._reading.source, self._reading.target):
            return name
        return keyed.known_language(name) or ""

    def document(self, tree: Node, language: Node | None) -> None:
        root, text = self._catalogue.root, self._splice.text
        earlier = list(root.children)
        start = self._after_colon(language) if language else 0
        root.start = language.start if language else 0
        if tree.children:
            root.end = tree.end
            self.value(tree, root, start, "", "")
            root.children = [*earlier, *root.children]
        elif not earlier and (language or tree.style):
            # An empty translation may be written as `de:` or as `de: {}`.
            start = start if language else len(text[: tree.start].rstrip())
            root.end = max(start, tree.end)
            root.opened(Inside(start, root.end, brackets=("", "")))

    def _after_colon(self, key: Node) -> int:
        """With any anchor or tag that follows it."""
        found = _COLON.match(self._splice.text, key.end)
        return found.end() if found else key.end

    def value(self, node: Node, member: Member, start: int, key: str, note: str) -> None:
        """`start` is where the member's key or dash ends."""
        keyed.check_key(self._splice, node.start, key)
        if node.anchor:
            self._anchored[node.anchor] = member
        if node.kind == "sequence":
            self._sequence(node, member.opened(_inside(node, start)), key, note)
        elif node.kind == "mapping":
            self._mapping(node, member, start, key, note)
        elif node.is_string and not _SETTINGS.fullmatch(key):
            self._entry(node, member, key, note, partial(self._translate, node, key))
        elif self._reading.syncing and node.start < node.end:
            entry = self._entry(node, member, key, note, None)
            if node.kind == "alias":
                entry.needs, entry.is_optional = f"&{entry.raw[1:]}", member.name == "<<"
        if node.text in ("Yes", "No", "On", "Off") and not (node.is_string or node.tag):
            self._warn_of_boolean(node, key)

    def _entry(self, node: Node, member: Member, key: str, note: str, make: Make | None) -> Entry:
        entry = self._catalogue.add(key, (node.start, node.end), [member], make)
        entry.note, entry.fit = note, partial(self._fitted, node, False)
        entry.is_referred_to = bool(node.anchor)
        return entry

    def _translate(self, node: Node, key: str, entry: Entry) -> None:
        is_text = is_prose(node.text, key) and not keyed.is_forbidden(node.text, entry.note)
        if is_text and self._wants(key):
            message = add_message(self._splice, node.start, node.text, markup=keyed.LIBRARY_MARKUP)
            self._catalogue.set_syntax([node.text])
            spelt = partial(self._spelt, message, node, node.text, key)
            self._splice.edit(node.start, node.end, lambda: spelt() if message.changed else None)

    def _sequence(self, node: Node, parent: Member, key: str, note: str) -> None:
        after = node.start
        for index, item in enumerate(node.children):
            dash = None if node.style else _DASH.match(self._splice.text, after)
            start, after = dash.end() - 1 if dash else item.start, item.end
            # Hugo's older files are lists of records with an id.
            fields = {_name(name): value for name, value in item.pairs()}
            if not key and {"id", "translation"} <= set(fields) <= {"translation", *_NOTES}:
                parent.inside = parent.inside and parent.inside._replace(is_list=False)
                record, text = parent.add(fields["id"].text, start, item.end), fields["translation"]
                self.value(text, record, text.start, fields["id"].text, "")
                record.entries, record.children = tuple(record.all_entries()), ()
            else:
                child = parent.add(str(index), start, item.end)
                self.value(item, child, start + 1, _path(key, str(index)), note)

    def _warn_of_boolean(self, node: Node, key: str) -> None:
        splice = self._splice
        if node.kind == "scalar" and self._wants(key):
            splice.warnings.append(
                f"line {splice.line(node.start)}: YAML reads {node.text} as a boolean, so it is "
                "not translated; put it in quotes if it is a message"
            )

    def _wants(self, *keys: str) -> bool:
        return keyed.wants(self._reading, *keys, *(_path(self.root, key) for key in keys))

    def _mapping(self, node: Node, member: Member, start: int, path: str, note: str) -> None:
        pairs = list(node.pairs())
        texts = {_name(k): v.text for k, v in pairs if _name(k) in CATEGORIES and v.is_string}
        rest = {_name(key) for key, _ in pairs} - set(texts) - _NOTES - {"0", "1"}
        if path and not rest - {"<<"} and plural_groups.is_plural(texts, self._reading.source):
            # Copies of an anchor would clash, and an alias may mean nothing in another file.
            is_simple = all(n.kind == "scalar" and not n.anchor for n in node.children)
            if is_simple and len({_name(key) for key, _ in pairs}) == len(pairs):
                self._plural(node, member, path, note, texts)
                return
            self._warn_of_forms(node, texts)
        elif "other" in rest and not rest - set(CATEGORIES):
            self._warn_of_forms(node, {_name(key): "%{count}" for key, _ in pairs})
        after, member = node.start, member.opened(_inside(node, start))
        for index, (key, value) in enumerate(pairs):
            comment = self._comment(after if index else None, key.start)
            child = member.add(_name(key), key.start, max(value.end, self._after_colon(key)))
            name = _path(path, child.name)
            if key.text == "<<" and not key.style:
                self._inherit(member, value)
                name = name if value.kind == "alias" else path
            self.value(value, child, self._after_colon(key), name, comment)
            after = value.end

    def _inherit(self, member: Member, merged: Node) -> None:
        for alias in merged.children if merged.kind == "sequence" else [merged]:
            if other := self._anchored.get(self._splice.text[alias.start + 1 : alias.end]):
                member.inherited |= other.inherited | {child.name for child in other.children}

    def _warn_of_forms(self, node: Node, texts: dict[str, str]) -> None:
        forms = plural_groups.keyed_forms(texts, self._reading.source, self._reading.target)
        if missing := [form.category for form in forms if form.category not in texts]:
            self._splice.warnings.append(
                f"line {self._splice.line(node.start)}: this plural has anchors, aliases or other "
                f"values than text, so it gets no new forms; add {', '.join(missing)} by hand"
            )

    def _comment(self, after: int | None, at: int) -> str:
        """The lines of comment right above a key. `after` is where the previous value ends."""
        splice, comments = self._splice, []
        line, starts = splice.line(at) - 1, splice.line_starts
        if at - starts[line] > 400 or splice.text[starts[line] : at].strip():
            return ""
        while line and starts[line - 1] >= (after or 0):
            above = splice.text[starts[line - 1] : starts[line]].strip()
            if not above.startswith("#"):
                break
            comments.append(above.lstrip("# "))
            line -= 1
        return "\n".join(reversed(comments))

    def _plural(
        self, node: Node, member: Member, key: str, note: str, texts: dict[str, str]
    ) -> None:
        splice, reading, pairs = self._splice, self._reading, list(node.pairs())
        members = [plural_groups.Member(_name(k), k.start, v.end, v.text) for k, v in pairs]
        first, last = members[0].start, members[-1].end
        start, gap = node.start, ", "
        if not node.style:
            gap = splice.newline + " " * pairs[0][0].indent
            # With the line break before it, a group's raw text shows how far it is indented.
            line_start = splice.line_starts[splice.line(first) - 1]
            if line_start and not splice.text[line_start:first].strip():
                start = line_start - 1 - splice.text.endswith("\r\n", 0, line_start)
        note = next((v.text for k, v in pairs if k.text == "description"), note)

        def translate(entry: Entry) -> None:
            if self._wants(key, *(f"{key}.{name}" for name in texts)):
                forms = plural_groups.keyed_forms(texts, reading.source, reading.target)
                laid_out = plural_groups.slots(splice.text, members, forms, gap)
                writers = [self._form(pairs, slot, key) for slot in laid_out]
                splice.edit(first, last, partial(plural_groups.joined, laid_out, writers))
                self._catalogue.set_syntax(list(texts.values()))

        entry = self._catalogue.add(key, (start, node.end), [member], translate)
        entry.note, entry.fit = note, partial(self._fitted, node, start < node.start)
        entry.is_referred_to = bool(node.anchor)

    def _form(
        self, pairs: Sequence[tuple[Node, Node]], slot: plural_groups.Slot, path: str
    ) -> Callable[[], str]:
        splice, (key, layout), origin = self._splice, pairs[slot.layout], pairs[slot.origin][1]
        head = splice.text[key.start : layout.start].replace(_name(key), slot.name, 1)
        raw = splice.text[origin.start : origin.end]
        if slot.name in _NOTES or not (origin.is_string and is_prose(origin.text)):
            return lambda: head + raw
        name = f"{path}.{slot.name}"
        message = keyed.form_message(splice, origin.start, origin.text, name, slot)
        is_own = layout is origin
        spelt = partial(self._spelt, message, layout, origin.text, path)
        return lambda: head + (raw if is_own and not message.changed else spelt())

    def _spelt(self, message: Message, scalar: Node, source: str, key: str) -> str:
        text = message.text()
        # Rails puts the message of such a key into the page as it is.
        if _HTML_KEY.search(key) and not _BARE.search(source):
            text = _BARE.sub(lambda sign: "&amp;" if sign[0] == "&" else "&lt;", text)
        if self._reading.is_translation and scalar.style not in ("|", ">"):
            scalar = replace(scalar, style=self._usual_quotes or scalar.style)
        return yaml_scalars.spelt(text, scalar, self._splice.text, self._splice.newline)

    @cached_property
    def _usual_quotes(self) -> str:
        """Those that most of the file's values have."""
        styles = Counter(node.style for root in self._roots for _, node in _leaves(root, ""))
        style, count = styles.most_common(1)[0]
        return style if style in ("'", '"') and 2 * count > styles.total() else ""

    def _fitted(self, place: Node, on_next_line: bool, kept: str) -> str:
        """Indents a value that is kept from another file, so that it fits its position here."""
        margin = wanted = min(map(len, _MARGIN.findall(kept)), default=place.indent + 1)
        if place.children and not (place.style or on_next_line) and _FORM.match(kept):
            # After a list's dash, further keys line up with the first, and its text lies deeper.
            column = place.children[0].indent
            has_keys = any(_FORM.match(kept, old.end()) for old in _MARGIN.finditer(kept))
            wanted = column if has_keys else max(margin, column + 2)
        elif margin <= place.indent:
            wanted = place.indent + 2
        kept = _MARGIN.sub(lambda old: " " * (len(old[0]) + wanted - margin), kept)
        lead = self._splice.newline + " " * (place.indent + 2) if on_next_line else ""
        kept = kept if NEWLINE.match(kept) else lead + kept
        if not (place.in_flow or _ENDS_IN_BLOCK.search(kept)):
            return kept
        # A block scalar would take in a comment after it, and cannot stand between brackets.
        comments = _COMMENTS.match(self._splice.text, place.end)
        assert comments
        meant = yaml_scalars.reread(kept, place.indent, False)
        read = yaml_scalars.reread(f"{kept}{comments[0]}\n", place.indent, place.in_flow)
        if not meant or (read and _in_flow_style(read) == _in_flow_style(meant)):
            return kept
        return lead + _in_flow_style(meant)


def _in_flow_style(node: Node) -> str:
    if node.kind != "mapping":
        return yaml_scalars.quoted(node.text + node.tail[:1])
    pairs = (f"{_in_flow_style(key)}: {_in_flow_style(value)}" for key, value in node.pairs())
    return "{" + ", ".join(pairs) + "}"
