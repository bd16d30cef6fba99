"""Points a new translation's links at the headings as a person has translated them.

A heading that we translate keeps its old anchor. A person's heading is never edited, so a link that
comes from the source has to take the anchor that the heading has now.
"""

import re
from collections.abc import Callable, Mapping
from urllib.parse import unquote

from dragoman.documents.core.document import Headed
from dragoman.documents.prose.paragraphs import Paragraph, Prose

_LINK = re.compile(r"""(?:\]\(<?|\bhref=["'])(?P<page>[^\s()"'<>#]*+)#(?P<anchor>[^\s()"'<>]++)""")
_ID = re.compile(r"""\s(?:id|name)=["']([^"'<>]++)["']|(?:\{[:/* ]{0,9}| \[)#([\w-]++)""")
# In reStructuredText, a link to a translated title goes through a label that we put above that.
_LABEL = re.compile(r"^ *\.\. _(\d+(?:-[\w-]+)?):\s*$", re.MULTILINE)
_TO_LABEL = re.compile(r"<(\d+(?:-[\w-]+)?)_>`")
_FARTHEST = 300

Pairs = Mapping[Paragraph, Paragraph]
"""Each paragraph of a source with the one that translates it."""


def renamed_anchors(source: Prose, page: Prose, pairs: Pairs, linking: str) -> dict[str, str]:
    """Gives the page's anchor for each of the source's that it lacks.

    `linking` is text with people's links, which may show how their site spells an anchor.
    """
    ours, theirs = _slugs(source), _slugs(page)
    there = {*_ids(page.text), *(slug for each in theirs.values() for slug in each)}
    site, renamed = _site(linking, theirs), dict[str, str]()
    for paragraph, other in pairs.items():
        ids, slugs = _own_ids(page, other), theirs.get(other, [])
        if new := next(filter(None, [*ids, *slugs[site : site + 1], *slugs]), ""):
            for old in (*ours.get(paragraph, ()), *_own_ids(source, paragraph)):
                renamed.setdefault(old, new)
    return {old: new for old, new in renamed.items() if old not in there}


def paired_headings(source: Prose, page: Prose) -> Pairs:
    """Pairs them by their order, if both pages have the same levels of heading."""
    sides = []
    for side in (source, page):
        headings, shapes = _slugs(side), zip(side.paragraphs, side.shapes(), strict=True)
        sides.append({p: s for p, s in shapes if p in headings or re.fullmatch(r"h\d", s)})
    is_alike = list(sides[0].values()) == list(sides[1].values())
    return dict(zip(*sides, strict=True)) if is_alike else {}


def redirected(text: str, renamed: Callable[[str], Mapping[str, str]], spared: str) -> str:
    """`renamed` gives a page's anchors by its address. The links in the text `spared` stay."""
    staying = {found[0] for found in _LINK.finditer(spared)}

    def link(found: re.Match[str]) -> str:
        if found[0] in staying:
            return found[0]
        anchor = renamed(unquote(found["page"])).get(unquote(found["anchor"]))
        return found[0].removesuffix(found["anchor"]) + anchor if anchor else found[0]

    return _LINK.sub(link, text)


def lacking_labels(gaps: Mapping[Paragraph, str], page: Prose) -> dict[str, str]:
    """Gives the title for each label that we would have put in the gap before it, and did not."""
    there = set(_LABEL.findall(page.text))
    labels = ((label, each) for each, gap in gaps.items() for label in _LABEL.findall(gap))
    return {label: each.text for label, each in labels if label not in there}


def without_labels(text: str, titles: Mapping[str, str]) -> str:
    def link(found: re.Match[str]) -> str:
        title = re.sub(r"[\\`<>:@]", r"\\\g<0>", titles.get(found[1], ""))
        return f"<{title}_>`" if title else found[0]

    return _TO_LABEL.sub(link, text)


def _slugs(page: Prose) -> dict[Paragraph, list[str]]:
    if not (isinstance(page.document, Headed) and (splice := page.splice)):
        return {}
    by_line = page.document.slugs()
    lines = ((each, splice.line(each.block.start)) for each in page.paragraphs)
    return {each: by_line.pop(line) for each, line in lines if line in by_line}


def _site(linking: str, slugs: Mapping[Paragraph, list[str]]) -> int:
    """Sites make different slugs of letters such as ü."""
    linked = {unquote(found["anchor"]) for found in _LINK.finditer(linking)}
    votes = [len(linked.intersection(site)) for site in zip(*slugs.values(), strict=True)]
    return votes.index(max(votes)) if votes else 0


def _ids(text: str) -> list[str]:
    return [tag or listed for tag, listed in _ID.findall(text)]


def _own_ids(page: Prose, paragraph: Paragraph) -> list[str]:
    """Gives those in the tag that opens the paragraph, or right after its text."""
    start, end = paragraph.block.start, paragraph.block.end
    before = re.search(r"<[^<>]*>\s*\Z", page.text[max(0, start - _FARTHEST) : start])
    after = re.match(r"[^\r\n<]*(?:<a [^<>]*>)?", page.text[end : end + _FARTHEST])
    return _ids("".join(each[0] for each in (before, after) if each))
