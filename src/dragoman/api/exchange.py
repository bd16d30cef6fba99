"""`extract` and `merge`: a document goes to a translator as XLIFF, and comes back."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple, Unpack

from dragoman.backends.compute import Compute
from dragoman.documents import formats
from dragoman.documents.core.document import Malformed, Reading, Segment
from dragoman.documents.exchange import merging, reading, writing
from dragoman.documents.exchange.skeleton import Draft, Skeleton, digest, segments_digest
from dragoman.errors import InputError
from dragoman.files import remove_abandoned, staged
from dragoman.models.routing.choosing import find_route, target_codes
from dragoman.models.routing.detection import check_assumed_source
from dragoman.models.routing.router import PIVOT
from dragoman.output import Output
from dragoman.pipeline.records import Finished
from dragoman.progress import with_progress
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File, Options, Plan, Planner
from dragoman.text import languages
from dragoman.text.lines import find_encoding
from dragoman.text.marked import Marked
from dragoman.workflows.documents import Files, OpenedHere, Translate, Unwritable, Written, sources
from dragoman.workflows.files import check_output, nothing, patterns
from dragoman.workflows.output_paths import output_paths
from dragoman.workflows.review.checked import Checked, checked
from dragoman.workflows.review.paths import reviews_for
from dragoman.workflows.summary import Report, add_report

_FOR_DRAFTS = ("glossary", "memory", "formality", "check")


class Drafting(NamedTuple):
    translate: Translate
    reuse: bool = True
    """Whether a segment that the document repeats is translated once."""


class _Drafted(NamedTuple):
    draft: Draft
    origin: writing.Origin
    checked: Checked


def extract(
    document: File,
    xliff: File,
    *,
    model: File | Sequence[File] | None = None,
    source: str | None = None,
    target: str | Sequence[str] | None = None,
    drafts: bool = True,
    catalogue: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
    keys: str | Sequence[str] | None = None,
    skip_keys: str | Sequence[str] | None = None,
    report: File | None = None,
    backend: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """Writes a document as XLIFF 1.2, with our drafts. Without those it needs no model."""
    path, codes = Path(document), target_codes(target)
    output_paths(Path(xliff), codes)  # Refuses several targets with one path, before any work.
    format = _format(path, format)
    find_encoding(encoding)
    how = Reading(None, None, encoding, overwrite, patterns(keys), patterns(skip_keys))
    models = [model] if isinstance(model, str | os.PathLike) else list(model or ())
    if drafts:
        routes = [find_route(models, source, code, catalogue) for code in codes]
        pairs = [(route.source, route.target) for route in routes]
    else:
        unused = [name for name in _FOR_DRAFTS if options.get(name)] + ["report"] * bool(report)
        if unused:
            raise InputError(f"--{unused[0]} is for drafts; leave it out, or --no-drafts")
        routes, pairs = [], [_pair(source, code) for code in codes]
    names = [code or pair[1] for code, pair in zip(codes, pairs, strict=True)]
    outputs = output_paths(Path(xliff), names)
    for output in outputs:
        check_output(output, path)
        _check_holds_no_work(output)
    reviews = reviews_for(report, names, options, path, outputs)
    planner, executor = Planner(), Executor(Compute(backend, precision, device, threads))
    plans = planner.plans(routes, options | Options(alternatives=0), encoding)

    total = Report()
    for index, (pair, output) in enumerate(zip(pairs, outputs, strict=True)):
        drafting = _drafting(executor, plans[index]) if plans else None
        own, how = Report(), replace(how, source=pair[0], target=pair[1])
        segments = write_xliff(path, output, format, how, drafting, own, source is None)
        add_report(total, own, f"{pair[1]}: " * (len(pairs) > 1))
        if reviews:
            reviews[index].add(segments, *pair)
    for review in dict.fromkeys(reviews):
        review.write()
    return total


def write_xliff(
    path: Path,
    output: Path,
    format: str,
    how: Reading,
    drafting: Drafting | None,
    report: Report,
    source_is_assumed: bool = False,
) -> list[Checked]:
    """For one target. It adds to the report, and gives the drafts as a reviewer sees them."""
    with _naming(path):
        data = formats.file_bytes(path)
        opened = OpenedHere(Files(format, [data], replace(how, name=path.as_posix())))
    [document] = opened.documents
    if source_is_assumed and how.source:
        check_assumed_source(path, (s.source.text for s in document.segments), how.source)
    _prepare(output)
    drafted = _drafts(opened, drafting, path.name) if drafting else []
    skeleton = Skeleton(
        version("dragoman"),
        digest(data),
        segments_digest(document.segments),
        format,
        *(how.source, how.target, how.encoding, how.overwrite, how.keys, how.skip_keys),
        [each.draft for each in drafted],
    )
    with _naming(path):
        origins = [each.origin for each in drafted]
        data = writing.xliff(path.name, document.segments, skeleton, origins)
    _check_holds_no_work(output)  # A translator may have saved it meanwhile.
    with staged(output.resolve(), [path]) as temporary:
        temporary.write_bytes(data)

    segments = []
    report.warnings += [f"{path}, {warning}" for warning in document.warnings]
    report.warnings += [f"{path}: {nothing(format, how)}"] * (not document.segments)
    for index, segment in enumerate(document.segments):
        seen = drafted[index].checked if drafted else Checked(segment.source.text, "")
        seen = seen.warned(segment.warnings)
        segments.append(seen := replace(seen, file=str(path), place=segment.place, key=segment.key))
        report.warnings += [f"{path}, {segment.place}: {warning}" for warning in seen.warnings]
        report.doubts += [f"{seen.where}: {seen.reason}"] * (seen.review and not seen.warnings)
        report.review += seen.review
    report.files += 1
    report.segments += len(segments)
    return segments


def merge(document: File, xliff: File, output: File, *, force: bool = False) -> Report:
    """Writes the document with the translations of the XLIFF that `extract` made from it.

    An output is replaced only if it is as Dragoman wrote it, or with `force`.
    """
    path, xliff, output = Path(document), Path(xliff), Path(output)
    for each in (path, xliff):
        _check_is_file(each)
    output = output / path.name if output.is_dir() else output
    check_output(output, path, xliff)
    merged = Output(output, force, from_translator=True)
    merged.check()
    with _naming(path):
        data = formats.file_bytes(path)
    with _naming(xliff):
        returned = reading.read(formats.file_bytes(xliff), path.name, digest(data))
    opened = _as_extracted(path, data, returned.skeleton)
    with _naming(xliff):
        outcomes = merging.outcomes(opened.documents[0], returned)
    strays = list(merging.strays(returned, len(outcomes)))
    if returned.skeleton.format == "pdf" and formats.of(output) in ("markdown", "text"):
        opened = _as_text(path, data, returned.skeleton, opened)
    [read] = opened.documents
    outcomes = outcomes[: len(read.segments)]
    merging.apply(read, outcomes)
    _prepare(output)
    with _naming(xliff):
        written = _written(opened, outcomes, path)
    merged.write(written.data, [path, xliff])

    report = Report(files=1, segments=len(outcomes))
    report.warnings += [f"{path}, {warning}" for warning in written.warnings]
    for index, (segment, outcome) in enumerate(zip(read.segments, outcomes, strict=True)):
        where = f"{xliff}, {_unit_name(index, segment, path)}"
        warnings = [*outcome.warnings, *written.by_segment.get(index, ())]
        report.warnings += [f"{where}: {warning}" for warning in warnings]
        report.doubts += [f"{where}: {outcome.reason}"] * bool(
            outcome.reason and not outcome.warnings
        )
        report.review += bool(warnings or outcome.reason)
    report.warnings += [f"{xliff}, unit {id[:40]!r}: {path} has no such segment" for id in strays]
    return report


def _as_extracted(path: Path, data: bytes, skeleton: Skeleton) -> OpenedHere:
    with _naming(path):
        files = Files(formats.named(skeleton.format), [data], skeleton.reading(path.as_posix()))
        opened = OpenedHere(files)
    if segments_digest(opened.documents[0].segments) != skeleton.segments:
        raise InputError(
            f"{path} has other segments than when it was extracted; merge it under its name of "
            f"then, with Dragoman {skeleton.release[:40]}"
        )
    return opened


def _as_text(path: Path, data: bytes, skeleton: Skeleton, whole: OpenedHere) -> OpenedHere:
    """A PDF that is written as Markdown has the same segments, without its title and bookmarks."""
    with _naming(path):
        how = replace(skeleton.reading(path.as_posix()), text_only=True)
        opened = OpenedHere(Files(skeleton.format, [data], how))
    if opened.units[0] != whole.units[0][: len(opened.units[0])]:
        raise InputError(f"{path} has scanned text, which its XLIFF lacks; merge it into a PDF")
    return opened


def _written(opened: OpenedHere, outcomes: Sequence[merging.Outcome], path: Path) -> Written:
    segments = opened.documents[0].segments
    texts = [o.translation or s.source for o, s in zip(outcomes, segments, strict=True)]
    reasons = {index: each.reason for index, each in enumerate(outcomes) if each.reason}
    try:
        return opened.write([texts], [reasons])[0]
    except Unwritable as error:
        # Saving the document as UTF-8 would make it another than the one that was extracted.
        having = (i for i, text in enumerate(texts) if error.character in text.text)
        raise Malformed(
            None,
            f"unit {next(having, 0) + 1} has {error.character!r}, which the encoding of {path} "
            "lacks; write it in another way",
        ) from None


def _unit_name(index: int, segment: Segment, path: Path) -> str:
    return f"unit {index + 1} ({path.name}, {segment.place})"


def _drafting(executor: Executor, plan: Plan) -> Drafting:
    reuse = not any(settings.context for settings in plan.settings)
    return Drafting(lambda texts: executor.translate(texts, plan), reuse)


def _drafts(opened: OpenedHere, drafting: Drafting, name: str) -> list[_Drafted]:
    texts = sources(opened, drafting.reuse)
    done = with_progress(drafting.translate(texts), name, len(texts), "segments")
    drafted = [_drafted(*pair) for pair in zip(texts, done, strict=True)]
    if not drafting.reuse:
        return drafted
    by_source = dict(zip(texts, drafted, strict=True))
    return [by_source[unit.source] for unit in opened.units[0]]


def _drafted(source: Marked, done: Finished) -> _Drafted:
    assert done.marked is not None
    seen = checked(source.text, done.marked.text, done.translation)
    origins = {sentence.origin for sentence in done.translation.sentences}
    origin: writing.Origin = "memory" if origins == {"memory"} else "model"
    if origins == {"source"} and seen.warnings:
        origin = "source"
    reason = seen.reason if seen.review else ""
    draft = Draft(done.marked.text, done.marked.tags, reason, done.marked.mnemonic)
    return _Drafted(draft, origin, seen)


def _pair(source: str | None, target: str | None) -> tuple[str | None, str | None]:
    """Where no model names the languages."""
    if not target:
        raise InputError("an XLIFF names its target language; give --to")
    pair = languages.normalise(source or PIVOT), languages.normalise(target)
    if pair[0] == pair[1]:
        raise InputError(f"the source and the target are both {pair[0]}; give --from and --to")
    return pair


def _format(path: Path, given: str | None) -> str:
    _check_is_file(path)
    if not (format := formats.named(given) if given else formats.of(path)):
        raise InputError(f"{path} {formats.unknown_suffix(path, 'give --format, one of')}")
    return format


def _check_is_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if not path.is_file():
        raise InputError(f"{path} is not a file; give one document, with an XLIFF of its own")


def _check_holds_no_work(output: Path) -> None:
    if not output.exists():
        return
    with _naming(output):
        data = formats.file_bytes(output)
    if data and not writing.is_untouched(data):
        raise InputError(
            f"{output} is not an XLIFF as Dragoman wrote it, and may hold a translator's work; "
            "remove it, or give another -o"
        )


def _prepare(output: Path) -> None:
    """A folder that cannot be written to shows before the work is done."""
    output.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=output.resolve().parent).close()
    remove_abandoned(output.resolve())


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        raise InputError(f"{path}{error}") from None
