"""What `msgfmt --check` asks of a PO entry: its message's syntax, and the rest of its file."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from dragoman.documents.bilingual.po_syntax import PoEntry
from dragoman.documents.core.document import Malformed
from dragoman.documents.core.message_syntax import MessageSyntax
from dragoman.documents.messages.syntaxes.gettext import Gettext, declared
from dragoman.documents.messages.syntaxes.message_format import Icu
from dragoman.documents.plurals.gettext_forms import PluralForms

_ESCAPE = re.compile(r"\\(?:[ntrabfv\\\"0-7]|x[0-9A-Fa-f]|(.))")


def syntax_of(
    entry: PoEntry, library: Callable[[Sequence[str]], MessageSyntax], is_unicode: bool = True
) -> Gettext:
    """The flags name a message's syntax. Many tools write none, and then its text decides."""
    plural = entry.values.get("msgid_plural")
    texts = [entry.values["msgid"], *filter(None, [plural])]
    if (formats := declared(entry.flags, texts)) is None:
        guessed = library(texts).among(texts)
        # An older charset may lack the typographic apostrophe.
        formats = [guessed] if is_unicode or not isinstance(guessed, Icu) else []
    return Gettext(tuple(formats), plural)


class FileFaults:
    """Finds why an entry's translation would not load, apart from its message."""

    def __init__(self, header: Mapping[str, str]) -> None:
        self._keys: set[tuple[str | None, str]] = set()
        self._count, self._header_problem = 0, ""
        if rule := header.get("plural-forms"):
            try:
                forms = PluralForms(rule, 1)
            except Malformed:
                self._header_problem = "the header's Plural-Forms cannot be read"
                return
            self._count = forms.count
            if forms.highest >= forms.count:
                self._header_problem = "the header's Plural-Forms give more forms than nplurals"

    def of(self, entry: PoEntry) -> str:
        """It is called for each entry of the file, in order."""
        problem = next(iter(self._problems(entry)), "")
        return problem and f"its file would not load in gettext: {problem}"

    def _problems(self, entry: PoEntry) -> Iterable[str]:
        key, count = (entry.values.get("msgctxt"), entry.values["msgid"]), len(self._keys)
        self._keys.add(key)
        if len(self._keys) == count:
            yield "the file has this message twice; remove one, or give it a msgctxt"
        for line in entry.translations:
            for escape in _ESCAPE.finditer(line.text):
                if escape[1]:
                    yield f"{escape[0]} is no escape; write \\\\ for a backslash"
        kinds = [line.kind for line in entry.translations]
        if not any(entry.values[kind] for kind in kinds):
            return
        # It is the file's fault, so one entry is enough to report it.
        problem, self._header_problem = self._header_problem, ""
        if problem:
            self._count = -1
            yield problem
        if kinds == ["msgstr"] or self._count < 0:
            return
        if kinds != [f"msgstr[{index}]" for index in range(len(kinds))]:
            yield "its forms are not numbered in order from 0"
        if not self._count:
            self._count = -1
            yield "it is a plural, and the header has no Plural-Forms; add them"
        elif len(kinds) != self._count:
            yield f"it has {len(kinds)} plural forms, and the header says {self._count}"
