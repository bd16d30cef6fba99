""".NET's resources: .resx, and the .resw of Windows apps."""

import re

from dragoman.documents.core.document import Document, OtherFormat, Reading, declared_language
from dragoman.documents.core.splice import Splice
from dragoman.documents.messages import app_message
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
    for resource in resources:
        if "name" not in resource.attributes:
            raise splice.error(resource.start, "a <data> has no name; give it one")
        if _is_text(resource, designer):
            _translate(splice, reading, resource)
    return splice.document("xmlcharrefreplace")


def _is_text(resource: Element, designer: bool) -> bool:
    name, kind = resource.attributes["name"], resource.attributes.get("type", "System.String")
    if name.startswith(">>") or "mimetype" in resource.attributes:
        return False
    _, dot, last = name.rpartition(".")
    setting = f"{last}={(resource.first('value') or resource).text()}" if dot else ""
    if _SETTING.match(setting) or (designer and _DESIGNER_SETTING.match(setting)):
        return False
    return kind.partition(",")[0].strip() == "System.String"


def _translate(splice: Splice, reading: Reading, resource: Element) -> None:
    name, comment = resource.attributes["name"], resource.first("comment")
    value = resource.first("value") or (None if comment else resource)
    note = comment.text().strip() if comment else ""
    locked = _locked(note, reading.target)
    if locked is None or not value or value.inner_end == value.end:
        return
    if len(locked) > _MOST_LOCKS:
        raise splice.error(resource.start, f"a comment locks over {_MOST_LOCKS} parts; split it")
    with splice.entry(name, value.inner_start, value.inner_end, note) as entry:
        text = xml.plain_text(splice, value) if reading.wants(name) else None
        if text and text.startswith("{\\rtf"):
            splice.warnings.append(f"line {splice.line(value.start)}: RTF is not translated")
        elif text and is_prose(_FILTER.sub(" ", text), name):
            parts = "|".join(map(re.escape, sorted(locked, key=lambda part: (-len(part), part))))
            syntax = re.compile(f"(?P<atom>{parts})") if parts else None
            translation = app_message.in_pieces(splice, value.start, text, _FILTER, syntax)
            escape = xml.escaper(splice, value)
            splice.edit(
                value.inner_start,
                value.inner_end,
                lambda: None if (new := translation()) == text else escape(new),
            )
    comment_notes.set_limits(entry.segments, note)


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
