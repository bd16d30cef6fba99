"""Keeps the ids of translated headings, so that links to them still arrive.

A site makes a heading's id, its slug, from its text. A file is read alone, so the links to it
cannot be renamed; each heading gets its old slug as an anchor instead. Sites make slugs in
different ways, and where a page does not show which one it is for, it gets the slug of each.
"""

import html
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple
from urllib.parse import unquote

from markdown_it.token import Token

from dragoman.documents.markdown import inline

Site = Literal["github", "mkdocs", "jupyter"]

ADDED = r'<a id="[^"<>]*+"></a>'
_ID = re.compile(r"""\s(?:id|name)=["']([^"'<>]++)["']|\{[:/* ]{0,9}#([\w-]++)""")
_FRAGMENT = re.compile(r"""(?:\]\(|\]: |href=["'])#([^\s()"'<>]++)""")


class Heading(NamedTuple):
    source: str
    translation: Callable[[], str | None]
    """`source` and `translation` are both inline Markdown."""
    has_id: bool
    """If it has an explicit id, its text does not matter to links."""
    is_anchored: bool
    """Whether an earlier translation has already added anchors to it."""
    line: int
    env: dict[str, Any]


class Anchors:
    """The headings of one page, or of all the cells of a notebook."""

    def __init__(self, sites: Sequence[Site], text: str, warnings: list[str]) -> None:
        self.headings: list[Heading] = []
        self._sites = sites
        self._text = text
        self._warnings = warnings

    def tags(self, index: int) -> str:
        return "".join(f'<a id="{html.escape(slug)}"></a>' for slug in self.lost[index])

    def slugs(self) -> dict[int, list[str]]:
        """Gives each untranslated heading's slug on each site, by its line."""
        texts = [inline.parse(heading.source, heading.env) for heading in self.headings]
        ids = {tag or listed for tag, listed in _ID.findall(self._text)}
        sites = [self._slugs(site, texts, ids) for site in self._sites]
        return {each.line: [s[at] for s in sites] for at, each in enumerate(self.headings)}

    @cached_property
    def lost(self) -> list[list[str]]:
        """For each heading, the slugs that it has lost in translation."""
        headings = self.headings
        texts = [heading.translation() for heading in headings]
        lost: list[list[str]] = [[] for _ in headings]
        if not any(texts):
            return lost
        old = [inline.parse(heading.source, heading.env) for heading in headings]
        new = [inline.parse(t or h.source, h.env) for t, h in zip(texts, headings, strict=True)]
        ids = {tag or listed for tag, listed in _ID.findall(self._text)}
        taken, known = set(ids), set(ids)
        for site in self._sites:
            slugs = self._slugs(site, new, ids)
            owners = {slug: index for index, slug in enumerate(slugs)}
            for index, slug in enumerate(self._slugs(site, old, ids)):
                known.add(slug)
                if slug in ("", slugs[index]) or slug in taken or headings[index].is_anchored:
                    continue
                lost[index].append(slug)
                taken.add(slug)
                if owners.get(slug, index) < index:
                    self._warnings.append(
                        f"line {headings[index].line}: links to #{slug} now reach the heading in "
                        f"line {headings[owners[slug]].line}; give both headings an id"
                    )
        self._add_linked(lost, old, known)
        return lost

    def _slugs(self, site: Site, texts: list[list[Token]], ids: set[str]) -> list[str]:
        slugs = (_SLUG[site](tokens) for tokens in texts)
        wanted = ["" if h.has_id else slug for h, slug in zip(self.headings, slugs, strict=True)]
        if site == "jupyter":  # Jupyter does not number headings that repeat.
            return wanted
        return _numbered(wanted, "_", ids) if site == "mkdocs" else _numbered(wanted, "-", ())

    def _add_linked(self, lost: list[list[str]], old: list[list[Token]], known: set[str]) -> None:
        """The page's own links show the slugs of any other site, such as VitePress."""
        linked = defaultdict(list)
        for fragment in dict.fromkeys(map(unquote, _FRAGMENT.findall(self._text))):
            if fragment not in known:
                linked[_letters(fragment)].append(fragment)
        for slugs, tokens in zip(lost, old, strict=True):
            fragments = linked.pop(_letters(_shown(tokens)), [])
            if slugs and len(self._sites) > 1:
                slugs += fragments


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _shown(tokens: list[Token], shortcodes: bool = True) -> str:
    def shown(token: Token) -> str:
        if token.type == "atom":
            return token.content if shortcodes or token.content[0] != ":" else ""
        if token.type == "softbreak":
            return " "
        return token.content if token.type in ("text", "text_special", "code_inline") else ""

    return "".join(map(shown, tokens))


def _github_slug(tokens: list[Token]) -> str:
    """Docusaurus, Hugo and Jekyll make the same slug."""
    text = _shown(tokens).lower().replace(" ", "-")
    kept = ("L", "M", "Nd", "Nl", "Pc")
    return "".join(c for c in text if c == "-" or unicodedata.category(c).startswith(kept))


def _mkdocs_slug(tokens: list[Token]) -> str:
    text = unicodedata.normalize("NFKD", _shown(tokens, shortcodes=False))
    text = re.sub(r"[^\w\s-]", "", text.encode("ascii", "ignore").decode())
    return re.sub(r"[-\s]+", "-", text.strip().lower()) or "_"


_SLUG: dict[Site, Callable[[list[Token]], str]] = {
    "github": _github_slug,
    "mkdocs": _mkdocs_slug,
    "jupyter": lambda tokens: _shown(tokens).replace(" ", "-"),
}


def _numbered(slugs: list[str], sign: str, reserved: Iterable[str]) -> list[str]:
    """A slug that is taken gets a number. So does MkDocs' empty one, which is "_" here."""
    taken, counts, result = {"_", *reserved}, Counter[str](), []
    for base in slugs:
        slug = base
        while slug and slug in taken:
            counts[base] += 1
            slug = f"{'' if base == '_' else base}{sign}{counts[base]}"
        taken.add(slug)
        result.append(slug)
    return result
