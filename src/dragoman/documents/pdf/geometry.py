"""Matrices and boxes. Text is laid out with y growing downward, so a box's top is its least y."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def grown(self, x: float, y: float) -> "Box":
        return Box(self.left - x, self.top - y, self.right + x, self.bottom + y)

    def within(self, other: "Box") -> "Box":
        """The intersection, whose width or height is negative if there is none."""
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def contains(self, other: "Box") -> bool:
        return self.holds(other.left, other.top) and self.holds(other.right, other.bottom)

    def overlaps(self, other: "Box") -> bool:
        common = self.within(other)
        return common.width > 0 and common.height > 0


def union(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def around(points: Iterable[tuple[float, float]]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


class Matrix(NamedTuple):
    a: float = 1
    b: float = 0
    c: float = 0
    d: float = 1
    e: float = 0
    f: float = 0

    def then(self, other: "Matrix") -> "Matrix":
        a, b, c, d, e, f = self
        g, h, i, j, k, m = other
        return Matrix(
            a * g + b * i,
            a * h + b * j,
            c * g + d * i,
            c * h + d * j,
            e * g + f * i + k,
            e * h + f * j + m,
        )

    def point(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d, e, f = self
        return a * x + c * y + e, b * x + d * y + f

    def box(self, box: Box) -> Box:
        return around(
            self.point(x, y) for x in (box.left, box.right) for y in (box.top, box.bottom)
        )


def shift(x: float, y: float) -> Matrix:
    return Matrix(e=x, f=y)


def upright(degrees: int) -> Matrix:
    """Turns text at this angle so that it runs to the right. It is its own inverse."""
    cos, sin = (round(f(math.radians(degrees)), 12) for f in (math.cos, math.sin))
    return Matrix(cos, sin, sin, -cos)


class Boxes:
    """Many boxes, to be searched by place."""

    def __init__(self, boxes: Iterable[Box]) -> None:
        self._boxes = list(boxes)
        self._sides = np.array(self._boxes, dtype=np.float64).reshape(-1, 4).T.copy()

    def __getitem__(self, index: int) -> Box:
        return self._boxes[index]

    def __setitem__(self, index: int, box: Box) -> None:
        self._boxes[index] = self._sides[:, index] = box

    def overlapping(self, box: Box) -> list[int]:
        found: list[int] = self._overlapping(box).tolist()
        return found

    def nearest(self, area: Box, to: Box, count: int) -> list[int]:
        """The indices of the boxes in `area`, but at most the `count` that are nearest `to`."""
        found = self._overlapping(area)
        if len(found) > count:
            left, top, right, bottom = self._sides[:, found]
            across = np.maximum(left - to.right, to.left - right).clip(0)
            down = np.maximum(top - to.bottom, to.top - bottom).clip(0)
            found = np.sort(found[(across + down).argsort(kind="stable")[:count]])
        indices: list[int] = found.tolist()
        return indices

    def first_below(self, box: Box) -> int | None:
        """The index of the highest of the boxes whose top is inside `box`."""
        found = self._overlapping(box)
        found = found[self._sides[1, found] >= box.top]
        return int(found[self._sides[1, found].argmin()]) if len(found) else None

    def _overlapping(self, box: Box) -> np.ndarray:
        left, top, right, bottom = self._sides
        hit = (left < box.right) & (right > box.left) & (top < box.bottom) & (bottom > box.top)
        return np.flatnonzero(hit)
