""".NET's resources: .resx, and the .resw of Windows apps."""

import re
from functools import partial

from dragoman.documents.core.catalogue import Catalogue, Syntax
from dragoman.documents.core.document import Document, OtherFormat, Reading, declared_language
from dragoman.documents.core.entries import Entry
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import app_message
from dragoman.documents.messages.syntaxes import choosing
from dragoman.documents.messages.values import is_prose
from dragoman.documents.syntax import comment_notes, xml
from dragoman.documents.syntax.tree import Element
from dragoman.text import languages

# A control's properties that are strings and yet no text, as `name=value`.
_SETTING = re.compile(
    r"(?:Visibility=(?:Visible|Collapsed|Hidden)|FlowDirection=\w+To\w+|(?:Width|Height)=Auto"
    r"|\w*Alignment=(?:Left|Right|Top|Bottom|Center|Stretch)|FontWeight=(?:Normal|\w*Bold|Light))$"
    r"|(?:FontFamily|AccessKey|\w*ImageKey|ShortcutKeyDisplayString|HelpKeyword|DefaultExt)="
)
_DESIGNER_SETTING = re.compile(r"(?:Mask|Tag|FileName|CustomFormat|\w+Member|HelpNamespace)=")
_LOCKED = re.compile(r'\{(?:Locked|Placeholder)(?:\s*+=((?:"[^"]*+"|[^"{}])*+))?\}', re.IGNORECASE)
_MOST_LOCKS = 100
# The patterns of a file dialog's filter, as in "Text (*.txt)|*.txt|All|*.*".
_FILTER = re.compile(r"( ?(?:\(\*\.[^()|]*+\))?\|\*\.[^|]*+\|?)")


def read(data: bytes, reading: Reading) -> Document:
    splice, root = xml.parse(data)
    if root.name != "root":
        raise OtherFormat(
            splice.line(root.start),
            f"the root is <{root.name}>, not the <root> of .NET's resources; check the suffix",
        )
    resources = list(root.elements("data"))
    designer = any(each.attributes.get("name", "").startswith(">>") for each in resources)
    catalogue = Catalogue(splice, reading, Syntax("tags"))
    xml.opened(splice, catalogue.root, root)
    for element in root.elements():
        name = element.attributes.get("name", "")
        member = xml.add_member(catalogue.root, element, f"{element.name}/{name}")
        if element.name == "data" and "name" not in element.attributes:
            raise splice.error(element.start, "a <data> has no name; give it one")
        if element.name != "data" or not _is_text(element, designer):
            continue
        comment = element.first("comment")
        value = element.first("value") or (None if comment else element)
        note = comment.text().strip() if comment else ""
        if value and value.inner_end < value.end and _locked(note, reading.target) is not None:
            make = partial(_translate, splice, reading, element, value)
            catalogue.add(name, (value.inner_start, value.inner_end), [member], make).note = note
    return catalogue.document("xmlcharrefreplace")


def _is_text(resource: Element, designer: bool) -> bool:
    name, kind = resource.attributes["name"], resource.attributes.get("type", "System.String")
    if name.startswith(">>") or "mimetype" in resource.attributes:
        return False
    _, dot, last = name.rpartition(".")
    setting = f"{last}={(resource.first('value') or resource).text()}" if dot else ""
    if _SETTING.match(setting) or (designer and _DESIGNER_SETTING.match(setting)):
        return False
    return kind.partition(",")[0].strip() == "System.String"


def _translate(
    splice: Splice, reading: Reading, resource: Element, value: Element, entry: Entry
) -> None:
    name, locked = resource.attributes["name"], _locked(entry.note, reading.target) or set()
    if len(locked) > _MOST_LOCKS:
        raise splice.error(resource.start, f"a comment locks over {_MOST_LOCKS} parts; split it")
    text = xml.plain_text(splice, value) if reading.wants(name) else None
    if text and text.startswith("{\\rtf"):
        splice.warnings.append(f"line {splice.line(value.start)}: RTF is not translated")
    elif text and is_prose(_FILTER.sub(" ", text), name):
        parts = "|".join(map(re.escape, sorted(locked, key=lambda part: (-len(part), part))))
        markup = re.compile(f"(?P<atom>{parts})") if parts else None
        translation = app_message.in_pieces(splice, value.start, text, _FILTER, markup)
        for segment in splice.segments:
            segment.set_syntax(choosing.of_dotnet(segment.spelt))
        escape = xml.escaper(splice, value)
        splice.edit(*entry.span, lambda: None if (new := translation()) == text else escape(new))
        comment_notes.set_limits(splice.segments, entry.note)


def _locked(note: str, target: str | None) -> set[str] | None:
    """The parts that {Locked="a","b"} names. None if the whole value is locked.

    {Locked=de,fr} holds for those languages, and {Locked=!ja} for all others.
    """
    parts: set[str] = set()
    for lock in _LOCKED.finditer(note):
        quoted = re.findall(r'"([^"]*)"', lock[1] or "")
        parts.update(filter(None, quoted))
        if quoted:
            continue
        labels = [label.strip() for label in (lock[1] or "").split(",") if label.strip()]
        codes = filter(None, (declared_language(label.lstrip("!")) for label in labels))
        listed = target and any(languages.same(code, target) for code in codes)
        if not labels or bool(listed) != labels[0].startswith("!"):
            return None
    return parts
