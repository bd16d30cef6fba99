"""Fluent: the values and attributes of messages, and the variants of their selectors."""

import re
from collections.abc import Callable
from functools import partial

from fluent.syntax import ast, parse

from dragoman.documents.catalogues import keyed
from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import Document, Malformed, OtherFormat, Reading
from dragoman.documents.core.entries import Entry, Inside
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages.message import Message, add_message
from dragoman.documents.messages.syntaxes.web import PLACEABLE, Fluent
from dragoman.documents.messages.values import is_prose
from dragoman.documents.plurals import plural_groups
from dragoman.documents.plurals.categories import Form
from dragoman.text.plural_rules import CATEGORIES

_MAX_NESTING = 40
_MAX_PLURAL_NESTING = 3  # Each level may multiply the variants by six.
_TOO_DEEP = f"placeables are nested more than {_MAX_NESTING} deep; flatten them"
_TECHNICAL_ATTRIBUTE = re.compile(r"(?i:.*(?:access-?key|commandkey|keycode))|key|style|href|src")
_SYNTAX = re.compile(r"\{[^{}\n]*\}|[{}]")
_REFERENCE = re.compile(r"\{\s*+(-?[A-Za-z][\w.-]*+)")
_FREEMARKER = re.compile(r"</?[#@]\w|<#--|\$\{")

_Writer = Callable[[], str]


def read(data: bytes, reading: Reading) -> Document:
    splice = Splice(data, reading.encoding)
    # Fluent would take such a file for one line, and so for one comment or message.
    if splice.newline == "\r":
        raise Malformed(1, "Fluent's lines cannot end in CR alone; save it with LF or CRLF")
    try:
        resource = parse(splice.text)
    except RecursionError:
        raise Malformed(None, _TOO_DEEP) from None
    catalogue = Catalogue(splice, reading, Syntax("indentation"))
    reader, section = _Reader(catalogue), ""
    for entry in resource.body:
        if isinstance(entry, ast.Junk):
            raise _error(splice, entry)
        if isinstance(entry, ast.GroupComment):
            section = entry.content or ""
        elif isinstance(entry, ast.Message | ast.Term):
            reader.entry(entry, section)
    return catalogue.document()


def _error(splice: Splice, junk: ast.Junk) -> Malformed:
    if _FREEMARKER.search(splice.text):
        return OtherFormat(None, "a FreeMarker template, not Fluent; only Fluent's .ftl is read")
    problem = junk.annotations[0]
    return splice.error(_span(problem)[0], f"not Fluent ({problem.message}); mend it")


def _span(node: ast.SyntaxNode) -> tuple[int, int]:
    assert node.span
    return node.span.start, node.span.end


class _Reader:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue, self._splice = catalogue, catalogue.splice
        self._reading, self._text = catalogue.reading, catalogue.splice.text
        self._references = set(_REFERENCE.findall(self._text))

    def entry(self, message: ast.Message | ast.Term, section: str) -> None:
        """Its value and each of its attributes are entries of their own."""
        is_term = isinstance(message, ast.Term)
        name = f"-{message.id.name}" if is_term else message.id.name
        comment = (message.comment.content or "") if message.comment else ""
        last = message.attributes[-1].value if message.attributes else message.value
        assert last
        start, end = _span(message.id)[0] - is_term, self._end(last)
        parent = self._catalogue.root.add(name, start, end)
        parent.opened(Inside(self._after_name(message.id), end))
        for part in [*([message] if message.value else []), *message.attributes]:
            assert part.value
            span = self._after_name(part.id), self._end(part.value)
            if part is message:
                key, member = name, parent.add("", *span)
                stays = is_term and _is_brand(name, self._text[slice(*span)].strip())
            else:
                key = f"{name}.{part.id.name}"
                member = parent.add(part.id.name, _span(part)[0], span[1])
                # A term's attributes, such as its gender, are only there for selectors to read.
                stays = is_term or bool(_TECHNICAL_ATTRIBUTE.fullmatch(part.id.name))
            make = None if stays else partial(self._translate, part.value, name, key)
            entry = self._catalogue.add(key, span, [member], make)
            entry.note, entry.is_referred_to = comment or section, key in self._references
            entry.is_optional = is_term and part is not message and key not in self._references

    def _after_name(self, identifier: ast.Identifier) -> int:
        return self._text.index("=", _span(identifier)[1]) + 1

    def _translate(self, pattern: ast.Pattern, name: str, key: str, entry: Entry) -> None:
        is_wanted = keyed.wants(self._reading, key, name)
        if is_wanted and not keyed.is_forbidden(entry.raw.strip(), entry.note):
            self._splice.edit(*entry.span, self._pattern(pattern, entry.span[0], key, 0))

    def _end(self, pattern: ast.Pattern) -> int:
        start, end = _span(pattern)
        return start + len(self._text[start:end].rstrip(" \r\n"))

    def _pattern(
        self, pattern: ast.Pattern, start: int, key: str, depth: int, form: Form | None = None
    ) -> _Writer:
        """Writes from `start`, which is right after the = or the variant's key."""
        if depth > _MAX_NESTING:
            raise self._splice.error(start, _TOO_DEEP)
        raw = self._text[start : self._end(pattern)]
        text, placeables = "", dict[str, _Writer]()
        places = []  # For a pattern whose own text stays: the placeables' offsets in `raw`.
        for element in pattern.elements:
            if isinstance(element, ast.TextElement):
                text += element.value
                continue
            name, write = self._placeable(element, key, depth, len(placeables), form)
            text, placeables[name] = text + name, write
            begins, ends = _span(element)
            places.append((begins - start, ends - start, write))

        def as_before() -> str:
            parts, at = [], 0
            for begins, ends, write in places:
                parts += [raw[at:begins], write()]
                at = ends
            return "".join([*parts, raw[at:]])

        if not is_prose(_SYNTAX.sub("{}", text), key):
            return as_before
        message = add_message(self._splice, start, text, mnemonics=False)
        message.set_syntax(Fluent())
        if form:
            message.plural = form.category
            message.set_number(form.number, form.singular)
        lead = raw[: len(raw) - len(raw.lstrip(" \r\n"))]
        indent = re.search(r"\n( +)[^ \r\n]", raw)
        line_break = self._splice.newline + (indent[1] if indent else "    " * (2 * depth + 1))
        spelt = partial(_spelt, placeables=placeables, line_break=line_break)
        return lambda: lead + spelt(message) if message.changed else as_before()

    def _placeable(
        self, placeable: ast.Placeable, key: str, depth: int, count: int, form: Form | None
    ) -> tuple[str, _Writer]:
        """Gives the placeable's stand-in for the text to translate, and its writer."""
        start, end = _span(placeable)
        raw, inner = self._text[start:end], placeable.expression
        while isinstance(inner, ast.Placeable):
            inner = inner.expression
        if isinstance(inner, ast.SelectExpression):
            selector = re.sub(r"[{}\s]", "", self._text[slice(*_span(inner.selector))])[:60]
            return f"{{ {selector} -> {count + 1} }}", self._select(
                inner, start, end, key, depth, form
            )
        # The pipeline protects what is between one pair of braces on one line.
        is_simple = len(raw) < 500 and _SYNTAX.fullmatch(raw)
        return raw if is_simple else f"{{ #{count + 1} }}", lambda: raw

    def _select(
        self,
        select: ast.SelectExpression,
        start: int,
        end: int,
        key: str,
        depth: int,
        outer: Form | None,
    ) -> _Writer:
        text, variants, members = self._text, select.variants, []
        for variant in variants:
            name = (
                variant.key.name if isinstance(variant.key, ast.Identifier) else variant.key.value
            )
            value = text[_span(variant.value)[0] : self._end(variant.value)]
            members.append(
                plural_groups.Member(name, _span(variant)[0], self._end(variant.value), value)
            )
        forms = self._forms(select, members, depth)
        is_plural = bool(forms)
        forms = forms or [Form(m.name, m.name, None) for m in members if m.name in CATEGORIES]
        default = next(m.name for m, v in zip(members, variants, strict=True) if v.default)
        column = members[0].start + variants[0].default - text.rfind("\n", 0, members[0].start) - 1
        laid_out = plural_groups.slots(text, members, forms, "")
        if default not in (slot.name for slot in laid_out):
            default = "other"
        is_as_before = plural_groups.is_as_before(laid_out, members)
        # The default's star may hang in the margin, so each line keeps its own indentation.
        parts: list[tuple[str, _Writer]] = []
        for index, slot in enumerate(laid_out):
            own, origin = members[slot.layout], members[slot.origin]
            line = text.rfind("\n", 0, own.start) + 1
            line -= 1 + text.endswith("\r\n", 0, line)
            head = text[line : text.index("]", own.start) + 1]
            if is_as_before:
                head = text[members[index - 1].end if index else line : line] + head
            elif own.name != slot.name or variants[slot.layout].default != (slot.name == default):
                star = "*" if slot.name == default else ""
                head = f"{self._splice.newline}{star:>{column}}[{slot.name}]"
            form = outer
            if is_plural:
                number = 1 if slot.name == "1" else slot.number
                category = slot.name if slot.name in CATEGORIES else ""
                form = Form(category, origin.name, number, slot.singular)
            after_key = text.index("]", origin.start) + 1
            pattern = variants[slot.origin].value
            parts.append((head, self._pattern(pattern, after_key, key, depth + 1, form)))
        opening = text[start : text.rfind("\n", 0, members[0].start)].removesuffix("\r")
        closing = text[members[-1].end : end]
        return lambda: opening + "".join(head + write() for head, write in parts) + closing

    def _forms(
        self, select: ast.SelectExpression, members: list[plural_groups.Member], depth: int
    ) -> list[Form]:
        """The target's plural forms. There are none unless it selects by a number's category."""
        texts = {member.name: member.text for member in members if member.name in CATEGORIES}
        numbers = [v.key.value for v in select.variants if isinstance(v.key, ast.NumberLiteral)]
        selector = self._text[slice(*_span(select.selector))]
        variable = re.search(r"\$[\w-]+", selector)
        if not (texts and variable) or len(texts) + len(numbers) < len(members):
            return []
        if len(members) == 1 and variable[0] not in members[0].text:
            return []
        if depth >= _MAX_PLURAL_NESTING:
            line = self._splice.line(members[0].start)
            self._splice.warnings.append(
                f"line {line}: a plural this deep keeps the source's categories; check them"
            )
            return []
        exact = [int(number) for number in numbers if number.isdigit() and len(number) < 4]
        source, target = self._reading.source, self._reading.target
        return plural_groups.target_forms(texts, source, target, '"ordinal"' in selector, exact)


def _is_brand(name: str, value: str) -> bool:
    """Whether a term is a brand, as in -brand-name = Aurora, or -firefox = Firefox."""
    spelt_out = re.sub(r"\W", "", value).lower() in re.sub(r"\W", "", name).lower()
    return "brand" in name.lower() or (value[:1].isupper() and spelt_out)


def _spelt(message: Message, placeables: dict[str, _Writer], line_break: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        if write := placeables.get(found[0]):
            return write()
        # A typed text is not escaped, and may have a stray brace.
        return found[0] if len(found[0]) > 1 else f'{{"{found[0]}"}}'

    lines = []
    for index, line in enumerate(message.text().strip(" \r\n").split("\n")):
        line = re.sub(f"{PLACEABLE.pattern}|[{{}}]", escaped, line)
        # At the start of a line, these would begin a variant or an attribute.
        line = re.sub(r"^( *)([\[*.])", r'\1{"\2"}', line)
        before = line_break if line else line_break.rstrip(" ")
        lines.append(before + line if index else line)
    return "".join(lines) or '{""}'
