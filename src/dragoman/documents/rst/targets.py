"""Keeps a page's links working when the words that name their targets are translated."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from docutils.nodes import make_id

from dragoman.documents.rst.inline import Markup, alias, escaped_inside, normalised
from dragoman.documents.rst.source import Source

_LONGEST_CHAIN = 20  # Targets may name other targets, even in a circle.


class Title(NamedTuple):
    name: str
    raw: str
    new_name: Callable[[], str]


class Link(NamedTuple):
    """A link such as `name <target>`_, which defines its name for other references too."""

    markup: Markup
    new_name: Callable[[], str]


class Use(NamedTuple):
    source: Source
    at: int
    label: str


class Targets:
    """A page's link targets. They are collected during reading, and looked up during writing."""

    def __init__(self, path: str, section_labels: Collection[str] | None) -> None:
        self.explicit: set[str] = set()
        self.labels: set[str] = set()
        """The explicit targets that are places in the page. Sphinx shares them among all pages."""
        self.referenced: set[str] = set()
        self.used_labels: dict[str, Use] = {}
        self.titles: dict[str, Title] = {}
        self.links: list[Link] = []
        self.anonymous: list[str] = []
        """The anonymous targets, which the anonymous references take in turn."""
        self.anonymous_orders: list[Callable[[], list[int]]] = []
        """For each text with anonymous references: their indices, in the translation's order."""
        self._path = path
        self._section_labels = section_labels

    def define(self, name: str, is_label: bool = True) -> None:
        self.explicit.add(normalised(name))
        if is_label:
            self.labels.add(normalised(name))

    def moved(self, name: str | None) -> str | None:
        """What takes the place of a name that the translation loses: an address, or `label_`."""
        target = None
        for _ in range(_LONGEST_CHAIN):
            if name is None or name not in self._moved:
                break
            name = alias(target := self._moved[name])
        return target

    def may_define(self, markup: Markup, text: str) -> bool:
        """Whether a translated link can have a name, with no clash."""
        return normalised(text) == normalised(markup.text) or (
            self._owners.get(normalised(text)) is markup
        )

    def anchors(self, title: Title) -> list[str]:
        """The labels to write above a title."""
        if self.titles[title.name] is not title or title.name not in self._lost_titles:
            return []
        slug = make_id(title.name)
        needed = (slug and slug not in self._label_ids) or (
            title.name in self.referenced and title.name not in self.explicit
        )
        labels = [self._lost_titles[title.name]] if needed else []
        if title.new_name() != title.name:
            labels += [f"`{escaped_inside(label, '`')}`" for label in self._labels_for(title)]
        return labels

    def anonymous_target(self, index: int) -> str:
        """The anonymous target that has to stand at this index after translation."""
        return self.anonymous[self._anonymous_order[index] if self.can_reorder else index]

    @cached_property
    def can_reorder(self) -> bool:
        return sorted(self._anonymous_order) == list(range(len(self.anonymous)))

    def warn_of_other_pages(self) -> None:
        if self._section_labels is not None:
            return
        own = {label for title in self.titles.values() for label in self._labels_for(title)}
        for name, use in self.used_labels.items():
            if _looks_like_title(use.label) and name not in self.labels and name not in own:
                use.source.warn(
                    use.at,
                    f"if the reference to {use.label!r} names a title in another page, it breaks "
                    "when that is translated; give the title a label",
                )

    def _labels_for(self, title: Title) -> list[str]:
        return self._wanted_labels.get(normalised(title.raw), [])

    @cached_property
    def _anonymous_order(self) -> list[int]:
        order: list[int] = []
        for indices in self.anonymous_orders:
            before = len(order)
            order += [before + index for index in indices()]
        return order

    @cached_property
    def _label_ids(self) -> set[str]:
        return set(map(make_id, self.labels))

    @cached_property
    def _lost_titles(self) -> dict[str, str]:
        """A label for each title whose name changes, or is no longer the only one of its kind.

        Sphinx wants labels to differ between pages, which often have equal titles. docutils drops
        the digits that begin a label, so one with the page's number still gives the old #id.
        """
        number = zlib.crc32(ascii((self._path, next(iter(self.titles), ""))).encode())
        names = {name: title.new_name() for name, title in self.titles.items()}
        counts = Counter(names.values())
        return {
            name: f"{number}{index}-{make_id(name)}".rstrip("-")
            for index, (name, new) in enumerate(names.items())
            if new != name or counts[name] > 1
        }

    @cached_property
    def _moved(self) -> dict[str, str]:
        moved = {name: f"{label}_" for name, label in self._lost_titles.items()}
        for markup, new_name in self.links:
            name = normalised(markup.text)
            if new_name() == name:
                moved.pop(name, None)
            else:
                moved[name] = markup.target
        return {name: target for name, target in moved.items() if name not in self.explicit}

    @cached_property
    def _owners(self) -> dict[str, Markup]:
        taken = self.explicit | self.referenced | set(self.titles)
        taken |= {title.new_name() for title in self.titles.values()}
        taken |= {normalised(link.markup.text) for link in self.links}
        names = ((link.new_name(), link.markup) for link in reversed(self.links))
        return {name: markup for name, markup in names if name not in taken}

    @cached_property
    def _wanted_labels(self) -> dict[str, list[str]]:
        """What autosectionlabel would call each title: `title`, or `folder/page:title`."""
        labels = self._section_labels
        if labels is None:
            labels = [n for n, use in self.used_labels.items() if _looks_like_title(use.label)]
        page = "/" + self._path.removesuffix(PurePosixPath(self._path).suffix).lower()
        wanted: dict[str, list[str]] = {}
        for label in sorted(set(labels) - self.explicit):
            wanted.setdefault(label, []).append(label)
            prefix, _, title = label.partition(":")
            if title and page.endswith(f"/{prefix}"):
                wanted.setdefault(title, []).append(label)
        return wanted


def _looks_like_title(label: str) -> bool:
    return bool(re.search(r"\s|(?:^|:)[A-Z][a-z]*$", label))
