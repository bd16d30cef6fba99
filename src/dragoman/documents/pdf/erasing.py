"""Takes glyphs and graphics out of content streams. All that is left keeps its place."""

from itertools import groupby

import pikepdf
from pikepdf import Name

from dragoman.documents.pdf.file import Object, PdfFile, copied, dictionary
from dragoman.documents.pdf.page import Glyph, Graphic, Stream

_ENCODING_KEYS = ("/Length", "/Filter", "/DecodeParms", "/DL")


class Eraser:
    def __init__(self, file: PdfFile, gone: set[Glyph | Graphic]) -> None:
        self._file, self._gone = file, gone
        self._copies: dict[object, Object] = {}

    def erase(self, stream: Stream) -> tuple[bytes, Object]:
        """Gives content that restores the graphics state, and a copy of the resources."""
        resources = copied(stream.resources)
        xobjects = copied(dictionary(resources, "/XObject"))
        instructions, _ = self._file.parse(stream.content)
        result: list[Object] = [_instruction("q")]
        used: set[bytes] = set()
        depth, in_text = 1, False
        for index, instruction in enumerate(instructions):
            operator = str(instruction.operator)
            if operator == "Q" and depth == 1:
                continue
            depth += (operator == "q") - (operator == "Q")
            in_text = operator == "BT" or (in_text and operator != "ET")
            if any(item in self._gone for item in stream.shown.get(index, ())):
                result += self._without_glyphs(instruction, stream.shown[index])
            elif index in stream.painted and self._gone.issuperset(stream.painted[index]):
                result.append(_instruction("n"))
            elif not self._gone.isdisjoint(stream.actual_text.get(index, ())):
                result.append(_instruction("BMC", Name.Span))
            elif index in stream.forms and self._touches(stream.forms[index]):
                # Each use of a form has its own text, and another page's may stay.
                name = Name(f"/DragomanForm{index}")
                while name in xobjects:
                    name = Name(f"{name}x")
                xobjects[name] = self._copy(stream.forms[index])
                result.append(_instruction("Do", name))
                used.add(name.unparse())
            else:
                result.append(instruction)
                if operator == "Do":
                    used.update(x.unparse() for x in instruction.operands if isinstance(x, Name))
        if "/XObject" in resources:
            resources.XObject = _without_unused_forms(xobjects, used)
        if in_text:
            result.append(_instruction("ET"))
        result += [_instruction("Q")] * depth
        return pikepdf.unparse_content_stream(result), resources

    def _touches(self, stream: Stream) -> bool:
        own = any(item in self._gone for items in stream.shown.values() for item in items)
        return own or any(map(self._touches, stream.forms.values()))

    def _copy(self, stream: Stream) -> Object:
        content, resources = self.erase(stream)
        key = stream.form.objgen, content, resources.unparse()
        if key not in self._copies:
            self._copies[key] = form = self._file.pdf.make_stream(content)
            for name, value in stream.form.items():
                if name not in _ENCODING_KEYS and value is not None:
                    form[name] = value
            form.Resources = resources
        return self._copies[key]

    def _without_glyphs(self, instruction: Object, items: list[Glyph | float]) -> list[Object]:
        operator, result = str(instruction.operator), []
        if operator == '"':
            word, character = list(instruction.operands)[:2]
            result += [_instruction("Tw", word), _instruction("Tc", character)]
        if operator in "'\"":
            result.append(_instruction("T*"))
        left: list[bytes | float] = []
        for item in items:
            if isinstance(item, Glyph):
                left.append(item.advance if item in self._gone else item.code.raw)
            else:
                left.append(item)
        shown: list[Object] = []
        for is_text, group in groupby(left, lambda item: isinstance(item, bytes)):
            run: list[Object] = list(group)
            shown.append(pikepdf.String(b"".join(run)) if is_text else round(sum(run), 3))
        return [*result, _instruction("TJ", pikepdf.Array(shown))]


def _without_unused_forms(xobjects: Object, used: set[bytes]) -> Object:
    """Removes the forms that are no longer drawn, which would keep the source's text."""
    forms = {k: v for k, v in xobjects.items() if dictionary(v).get("/Subtype") == "/Form"}
    unused = {key for key in forms if key.isascii() and Name(key).unparse() not in used}
    # A form with no resources of its own may use any of these.
    if all("/Resources" in form for key, form in forms.items() if key not in unused):
        for key in unused:
            del xobjects[key]
    return xobjects


def _instruction(operator: str, *operands: Object) -> Object:
    return pikepdf.ContentStreamInstruction(list(operands), pikepdf.Operator(operator))
