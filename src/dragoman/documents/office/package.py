"""The package of a Word, PowerPoint or Excel file, whose parts point to each other."""

import posixpath
import re
from typing import NamedTuple

from dragoman.documents.core.document import Reading
from dragoman.documents.office.editor import Editor
from dragoman.documents.office.markup import XmlPart, attribute, attributes_of
from dragoman.documents.syntax.archive import Archive
from dragoman.documents.syntax.tree import Element

_ROOTS = {"docx": "document", "pptx": "presentation", "xlsx": "workbook"}


class Relationship(NamedTuple):
    kind: str
    """The last word of its type, which is the same in Strict files."""
    target: str | None
    """The member that it points to. None if that is outside the file, or missing."""


class Package:
    def __init__(self, editor: Editor, suffix: str) -> None:
        self.editor, self._archive = editor, editor.archive
        self._relationships: dict[str, dict[str, Relationship]] = {}
        name = next(iter(self.related("", "officeDocument") or self._declared_main()), None)
        if not name or not name.lower().endswith(".xml"):
            raise self._archive.other_kind()
        self.main = editor.part(name)
        if self.main.root.name != _ROOTS[suffix]:
            raise self._archive.other_kind()
        if self.related(name, "vbaProject"):
            editor.warn("its macros are not translated, and may look for text that has changed")
        for core in self.related("", "core-properties")[:1]:
            editor.label_language(part := editor.part(core), part.root)

    @classmethod
    def open(cls, data: bytes, reading: Reading, suffix: str) -> "Package":
        return cls(Editor(Archive(data, suffix), reading), suffix)

    def _declared_main(self) -> list[str]:
        """The main part according to the content types, for a file with no relationships."""
        if "[Content_Types].xml" not in self._archive:
            return []
        overrides = self._archive.parse("[Content_Types].xml")[1].elements("Override")
        mains = (o for o in overrides if re.search(r"\.main\+xml$", attribute(o, "ContentType")))
        return [n for o in mains if (n := self._archive.resolve(attribute(o, "PartName")))]

    def relationships(self, part: str) -> dict[str, Relationship]:
        """The part's relationships, by their ids."""
        if part not in self._relationships:
            found = self._relationships[part] = {}
            name = self._archive.resolve(f"_rels/{posixpath.basename(part)}.rels", part)
            for each in self._archive.parse(name)[1].elements() if name else ():
                is_inside = attribute(each, "TargetMode") != "External"
                target = self._archive.resolve(attribute(each, "Target"), part)
                kind = attribute(each, "Type").rpartition("/")[2]
                found[attribute(each, "Id")] = Relationship(kind, target if is_inside else None)
        return self._relationships[part]

    def related(self, part: str, *kinds: str) -> list[str]:
        """The names of the parts that a part points to, in the order of `kinds`."""
        every = self.relationships(part).values()
        return [r.target for kind in kinds for r in every if r.kind == kind and r.target]

    def parts(self, part: XmlPart, *kinds: str) -> list[XmlPart]:
        return [self.editor.part(name) for name in self.related(part.name, *kinds)]

    def unvisited(self, part: XmlPart, *kinds: str) -> list[XmlPart]:
        return [each for each in self.parts(part, *kinds) if self.editor.first_visit(each.name)]

    def target(self, part: XmlPart, element: Element, name: str = "id") -> str | None:
        """The member that an attribute such as `r:id` points to."""
        attributes = attributes_of(part.start_tag(element))
        id = next((value for key, value in attributes.items() if key.endswith(f":{name}")), "")
        return self.relationships(part.name).get(id, Relationship("", None)).target

    def warn_of_objects(self, part: XmlPart, place: str) -> None:
        for name in self.related(part.name, "oleObject", "package", "aFChunk"):
            self.editor.warn(f"{place}: the embedded file {name} is not translated")
