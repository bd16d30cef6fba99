"""Judges anybody's translation: the public `check`."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, overload

from dragoman.backends.compute import Compute
from dragoman.checks.rules import skipped_notices
from dragoman.documents.core.document import Reading
from dragoman.errors import InputError
from dragoman.pipeline.records import Finished, Sentence, Translation, summed_up
from dragoman.pipeline.second_opinion import SecondOpinion
from dragoman.pipeline.settings import check_text
from dragoman.progress import with_progress
from dragoman.runtime.encoder import encoder_leg
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File
from dragoman.text.languages import normalise
from dragoman.text.lines import find_encoding
from dragoman.workflows.review import units
from dragoman.workflows.review.checked import Checked, reason
from dragoman.workflows.review.report import ReviewReport
from dragoman.workflows.review.units import ToCheck

__all__ = ["Checked", "check"]

_RULES_ONLY = "only the rules ran, so a fluent translation with another meaning gets through"
log = logging.getLogger("dragoman")


class Checking(NamedTuple):
    """The options, under the names that `check` has for them."""

    source: str | None = None
    target: str | None = None
    rules_only: bool = False
    report: File | None = None
    threads: int | None = None
    encoding: str = "utf-8"

    def reading(self) -> Reading:
        find_encoding(self.encoding)
        source, target = (code and normalise(code) for code in (self.source, self.target))
        return Reading(source, target, self.encoding)


@overload
def check(  # type: ignore[overload-overlap]
    original: str,
    translation: str,
    *,
    source: str,
    target: str,
    rules_only: bool = False,
    report: File | None = None,
    threads: int | None = None,
) -> Checked: ...
@overload
def check(
    original: File | Iterable[str],
    translation: os.PathLike[str] | Iterable[str] | None = None,
    *,
    source: str | None = None,
    target: str | None = None,
    rules_only: bool = False,
    report: File | None = None,
    threads: int | None = None,
    encoding: str = "utf-8",
) -> list[Checked]: ...


def check(
    original: File | Iterable[str],
    translation: File | Iterable[str] | None = None,
    *,
    source: str | None = None,
    target: str | None = None,
    rules_only: bool = False,
    report: File | None = None,
    threads: int | None = None,
    encoding: str = "utf-8",
) -> Checked | list[Checked]:
    """Judges a text and its translation, two lists of texts, two files of lines (as `Path`s), or
    one PO, XLIFF or TMX file. `source` and `target` are the languages."""
    how = Checking(source, target, rules_only, report, threads, encoding)
    given = [original] if translation is None else [original, translation]
    if isinstance(original, str) and isinstance(translation, str):
        if os.path.isfile(original) and os.path.isfile(translation):  # noqa: PTH113 (any text)
            log.warning("two str are checked as texts; pass each as a Path to check the files")
        return _check_texts([original], [translation], how)[0]
    paths = [Path(each) for each in given if isinstance(each, str | os.PathLike)]
    if len(paths) == len(given):
        return check_files(paths, how)[0]
    if paths or not isinstance(original, Iterable) or not isinstance(translation, Iterable):
        raise InputError("check takes two texts, two lists of texts, or one or two paths")
    return _check_texts(list(original), list(translation), how)


def _check_texts(sources: Sequence[str], texts: Sequence[str], how: Checking) -> list[Checked]:
    if len(sources) != len(texts):
        raise InputError(
            f"there are {len(sources)} sources and {len(texts)} translations; give equally many"
        )
    pair = units.named_languages(how.reading())
    for text in (*sources, *texts):
        check_text(text)
    numbered = enumerate(zip(sources, texts, strict=True), 1)
    report = ReviewReport(Path(how.report)) if how.report is not None else None
    return _check([ToCheck(*both, pair, f"text {n}") for n, both in numbered], "", how, report)


def check_files(paths: Sequence[Path], how: Checking) -> tuple[list[Checked], int]:
    """Returns the checked segments, and the number of units that are not translated."""
    report = None if how.report is None else ReviewReport(Path(how.report), paths)
    # All is read first, so that a file which is refused leaves no partial output.
    if len(paths) == 2:
        read = list(units.read_two(paths[0], paths[1], how.reading()))
    else:
        read = list(units.read_bilingual(paths[0], how.reading()))
    if not read:
        raise InputError(f"{paths[0]} holds nothing to check; check the path and the file's format")
    untranslated = read.count(None)
    if report and untranslated:
        report.notices.append(not_translated(untranslated))
    return _check(list(filter(None, read)), str(paths[-1]), how, report), untranslated


def not_translated(count: int) -> str:
    return f"{count:,} untranslated {'unit was' if count == 1 else 'units were'} skipped"


def _check(
    all_units: Sequence[ToCheck], file: str, how: Checking, report: ReviewReport | None
) -> list[Checked]:
    compute = Compute(threads=how.threads)
    by_languages: dict[tuple[str, str], list[ToCheck]] = {}
    for unit in all_units:
        by_languages.setdefault(unit.languages, []).append(unit)
    segments: dict[tuple[str, str], Iterator[Checked]] = {}
    for pair, some in by_languages.items():
        verdicts = _by_rules(some, pair) if how.rules_only else _by_encoder(some, pair, compute)
        shown = with_progress(verdicts, "checking", len(some), "segments")
        segments[pair] = iter([_placed(*each, file) for each in zip(some, shown, strict=True)])
    in_order = [next(segments[unit.languages]) for unit in all_units]
    for notice in skipped_notices(by_languages):
        log.warning("%s", notice)
    if report:
        report.notices += [_RULES_ONLY] * how.rules_only
        for unit, segment in zip(all_units, in_order, strict=True):
            report.add([segment], *unit.languages)
        report.write()
    return in_order


def _sentence(unit: ToCheck) -> Sentence:
    """A unit is judged whole, since a translator may join and split its sentences."""
    return Sentence(unit.compared or unit.source, unit.text)


def _by_rules(some: Iterable[ToCheck], pair: tuple[str, str]) -> Iterator[Translation]:
    opinion = SecondOpinion(None, *pair)
    return (summed_up(unit.text, [opinion.judged(_sentence(unit), [])]) for unit in some)


def _by_encoder(
    some: Iterable[ToCheck], pair: tuple[str, str], compute: Compute
) -> Iterator[Translation]:
    texts = (Finished(summed_up(unit.text, [_sentence(unit)])) for unit in some)
    return (done.translation for done in _executor(compute).judge(texts, encoder_leg(*pair)))


@lru_cache(1)
def _executor(compute: Compute) -> Executor:
    """The executor is cached, so that checking one pair at a time loads the encoder only once."""
    return Executor(compute)


def _placed(unit: ToCheck, verdict: Translation, file: str) -> Checked:
    [sentence] = verdict.sentences
    return Checked(
        source=unit.source,
        text=unit.text,
        warnings=verdict.warnings,
        risk=verdict.risk,
        review=verdict.review,
        reason=reason(verdict),
        source_spans=sentence.source_spans,
        text_spans=sentence.text_spans,
        file=file,
        place=unit.place,
        key=unit.key,
        source_language=unit.languages[0],
        target_language=unit.languages[1],
    )
