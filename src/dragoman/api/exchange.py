"""`extract` and `merge`: a document goes to a translator as XLIFF, and comes back."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Unpack

from dragoman.api.projects import open_project
from dragoman.backends.compute import Compute
from dragoman.documents import formats
from dragoman.documents.core.document import Malformed, Reading, Segment
from dragoman.documents.exchange import merging, reading, writing
from dragoman.documents.exchange.skeleton import Draft, Skeleton, digest, segments_digest
from dragoman.documents.formats import Format, naming
from dragoman.documents.prose.relocation import Relocation
from dragoman.errors import InputError
from dragoman.files import remove_abandoned, short_digest, staged
from dragoman.models.routing.choosing import find_routes, target_codes
from dragoman.models.routing.preference import Preference
from dragoman.models.routing.router import PIVOT, Route
from dragoman.output import Output
from dragoman.pipeline.records import Origin
from dragoman.projects import handoff
from dragoman.projects.config import LANGUAGE, Project
from dragoman.projects.workspace import Workspace
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import File, Options, Planner
from dragoman.text import languages
from dragoman.workflows.documents import (
    Files,
    OpenedHere,
    Translate,
    Unwritable,
    Written,
    showing_progress,
    translate_segments,
)
from dragoman.workflows.files import (
    FileOptions,
    check_output,
    check_writable,
    count_doubts,
    nothing,
    open_file,
)
from dragoman.workflows.output_paths import output_paths
from dragoman.workflows.review.checked import Checked
from dragoman.workflows.review.paths import reviews_for
from dragoman.workflows.summary import Report, add_report

_FOR_DRAFTS = ("glossary", "memory", "formality", "check", "instructions", "escalate")


def extract(
    document: File | None = None,
    xliff: File | None = None,
    *,
    unapproved: bool = False,
    model: File | Sequence[File] | None = None,
    source: str | None = None,
    target: str | Sequence[str] | None = None,
    drafts: bool = True,
    catalogue: str | None = None,
    quality: str | None = None,
    format: str | None = None,
    encoding: str = "utf-8",
    overwrite: bool = False,
    keys: str | Sequence[str] | None = None,
    skip_keys: str | Sequence[str] | None = None,
    line_length: int | None = None,
    reading_speed: float | None = None,
    report: File | None = None,
    backend: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Report:
    """Writes a document as XLIFF 1.2, with machine drafts. Without drafts it needs no model.

    With `unapproved`, it writes all that needs a person in a project. `document` is then its
    dragoman.toml, which by default is looked for here and above.
    """
    if xliff is None or (document is None and not unapproved):
        raise InputError("give a document or --unapproved, and with -o the XLIFF to write")
    preference = Preference(catalogue, quality)
    if unapproved or document is None:
        given = {
            "model": model,
            "catalogue": catalogue,
            "quality": preference.wants_best,
            "overwrite": overwrite,
            "report": report,
        }
        if flag := next(filter(given.get, given), None) or next(
            filter(options.get, _FOR_DRAFTS), None
        ):
            raise InputError(f"--unapproved makes no drafts, and takes no --{flag}; sync first")
        project = open_project(document, None, target, source, None, format, None, keys, skip_keys)
        return _hand_off(project.with_limits(line_length, reading_speed), Path(xliff))
    path, codes = Path(document), target_codes(target)
    output_paths(Path(xliff), codes)  # Refuses several targets with one path, before any work.
    _check_is_file(path)
    found = formats.of_file(path, format)
    how = FileOptions(format, encoding, overwrite, keys, skip_keys)
    how = how._replace(line_length=line_length, reading_speed=reading_speed)
    if drafts:
        routes = find_routes(model, source, target, preference)
    elif (unused := next(filter(options.get, _FOR_DRAFTS), None)) or report:
        raise InputError(f"--{unused or 'report'} is for drafts; leave it out, or --no-drafts")
    else:
        routes = {code: Route(*_pair(source, code), ()) for code in codes}
    outputs = output_paths(Path(xliff), list(routes))
    for output in outputs:
        check_output(output, path)
        _check_holds_no_work(output)
    reviews = reviews_for(report, list(routes), options, path, outputs)
    executor = Executor(Compute(backend, precision, device, threads))
    plans = Planner().plans(list(routes.values()), options | Options(alternatives=0), encoding)

    total = Report(usage=executor.usage)
    for plan, output, review in zip_longest(plans, outputs, reviews):
        reading, own = how.reading(plan), Report()
        translate = partial(executor.translate, plan=plan) if drafts else None
        reuse, is_assumed = not plan.has_context, source is None
        segments = write_xliff(path, output, found, reading, own, translate, reuse, is_assumed)
        add_report(total, own, f"{reading.target}: " if len(plans) > 1 else "")
        if review:
            review.add(segments, reading.source, reading.target)
    for review in dict.fromkeys(reviews):
        review.write()
    return total


def _hand_off(project: Project, pattern: Path) -> Report:
    """One XLIFF holds all the languages, unless its path has {lang}."""
    workspace = Workspace(project)
    report = Report(warnings=workspace.warnings, failures=workspace.failures)
    outputs: dict[Path, list[writing.File]] = {}
    for language in workspace.targets:
        output = Path(str(pattern).replace(LANGUAGE, language))
        outputs.setdefault(output, []).extend(handoff.unapproved(workspace, language))
    inputs = [path for target in workspace.all_targets() for path in (target.source, target.path)]
    for output, files in outputs.items():
        check_output(output, project.lock, *inputs)
        _check_holds_no_work(output)
        if not files:
            report.warnings.append(f"{output} is not written, since all is approved")
            continue
        with naming(output):
            data = writing.of_files(files)
        _prepare(output)
        with staged(output.resolve(), inputs) as temporary:
            temporary.write_bytes(data)
        report.files += len(files)
        report.segments += sum(len(file.units) for file in files)
    return report


def write_xliff(
    path: Path,
    output: Path,
    format: Format,
    how: Reading,
    report: Report,
    translate: Translate | None,
    reuse: bool = True,
    source_is_assumed: bool = False,
) -> list[Checked]:
    """Writes one target's XLIFF and adds to `report`. Gives the drafts as a reviewer sees them."""
    with naming(path):
        opened = open_file(path, format, how, source_is_assumed)
    [document], texts = opened.documents, [unit.source for unit in opened.units[0]]
    _prepare(output)
    drafts = []
    if translate:
        drafts = list(translate_segments(texts, showing_progress(translate, path.name), reuse))
    skeleton = Skeleton(
        version("dragoman"),
        digest(opened.files.contents[0]),
        segments_digest(document.segments),
        format.name,
        *(how.source, how.target, how.encoding, how.overwrite, how.keys, how.skip_keys),
        [Draft(m.text, m.tags, c.reason if c.review else "", m.mnemonic) for m, c, _ in drafts],
        *(how.line_length, how.reading_speed),
    )
    with naming(path):
        origins = [_origin(each.origins, bool(each.checked.warnings)) for each in drafts]
        data = writing.xliff(path.name, document.segments, skeleton, origins)
    _check_holds_no_work(output)  # A translator may have saved it meanwhile.
    with staged(output.resolve(), [path]) as temporary:
        temporary.write_bytes(data)

    segments = []
    report.warnings += [f"{path}, {warning}" for warning in document.warnings]
    if not document.segments:
        report.warnings.append(f"{path}: {nothing(format, opened.files)}")
    for index, segment in enumerate(document.segments):
        seen = drafts[index].checked if drafts else Checked(segment.source.text, "")
        seen = seen.warned(segment.warnings)
        segments.append(replace(seen, file=str(path), place=segment.place, key=segment.key))
        report.warnings += [f"{path}, {segment.place}: {warning}" for warning in seen.warnings]
    count_doubts(report, segments)
    report.files += 1
    report.segments += len(segments)
    return segments


def _origin(origins: frozenset[Origin], has_warnings: bool) -> writing.Origin:
    if origins == {"source"} and has_warnings:
        return "source"
    return "memory" if origins == {"memory"} else "model"


def merge(
    document: File, xliff: File | None = None, output: File | None = None, *, force: bool = False
) -> Report:
    """Writes the document with the translations of the XLIFF that `extract` made from it.

    An output is replaced only if it is as Dragoman wrote it, or with `force`. Given only the XLIFF
    from `extract(unapproved=True)`, or a dragoman.toml and that XLIFF, it updates the project.
    """
    if output is None and (xliff is None or Path(document).suffix.lower() == ".toml"):
        _check_is_file(delivery := Path(xliff or document))
        return handoff.merge(open_project(document if xliff else None), delivery)
    if xliff is None or output is None:
        raise InputError("give a document, its XLIFF and -o; or only the XLIFF of a project")
    path, xliff, output = Path(document), Path(xliff), Path(output)
    for each in (path, xliff):
        _check_is_file(each)
    output = output / path.name if output.is_dir() else output
    check_output(output, path, xliff)
    merged = Output(output, force, from_translator=True)
    merged.check()
    with naming(path):
        data = formats.file_bytes(path)
    with naming(xliff):
        returned = reading.read(formats.file_bytes(xliff), path.name, digest(data))
    opened, returned = _as_extracted(path, data, returned, output)
    with naming(xliff):
        outcomes = merging.outcomes(opened.documents[0], returned)
    strays = list(merging.strays(returned, len(outcomes)))
    if formats.named(returned.skeleton.format).is_written_as_text(output):
        opened = _as_text(path, data, returned.skeleton, opened)
    [read] = opened.documents
    outcomes = outcomes[: len(read.segments)]
    merging.apply(read, outcomes)
    _prepare(output)
    with naming(xliff):
        written = _written(opened, outcomes, path)
    merged.write(written.data, [path, xliff])
    pairs = zip(read.segments, outcomes, strict=True)
    merged.note_untranslated(short_digest(s.source.text) for s, o in pairs if not o.translation)

    report = Report(files=1, segments=len(outcomes))
    report.warnings += [f"{path}, {warning}" for warning in written.warnings]
    for index, (segment, outcome) in enumerate(zip(read.segments, outcomes, strict=True)):
        where = f"{xliff}, {_unit_name(index, segment, path)}"
        warnings = [*outcome.warnings, *written.by_segment.get(index, ())]
        report.warnings += [f"{where}: {warning}" for warning in warnings]
        if outcome.reason and not outcome.warnings:
            report.doubts.append(f"{where}: {outcome.reason}")
        report.review += bool(warnings or outcome.reason)
    report.warnings += [f"{xliff}, unit {id[:40]!r}: {path} has no such segment" for id in strays]
    return report


def _as_extracted(
    path: Path, data: bytes, returned: reading.Returned, output: Path
) -> tuple[OpenedHere, reading.Returned]:
    skeleton = returned.skeleton
    with naming(path):
        format, how = formats.named(skeleton.format), skeleton.reading(path.as_posix())
        data = Relocation({path: output}).relinked(format, data, how, path, output)
        opened = OpenedHere(Files(format.read, [data], how))
    if segments_digest(opened.documents[0].segments) == skeleton.segments:
        return opened, returned
    if not (rematched := merging.rematched(opened.documents[0], returned)):
        raise InputError(
            f"{path} has other segments than when it was extracted; merge it under its name of "
            f"then, with Dragoman {skeleton.release[:40]}"
        )
    return opened, rematched


def _as_text(path: Path, data: bytes, skeleton: Skeleton, whole: OpenedHere) -> OpenedHere:
    """A PDF that is written as Markdown has the same segments, without its title and bookmarks."""
    with naming(path):
        how = replace(skeleton.reading(path.as_posix()), text_only=True)
        opened = OpenedHere(Files(whole.files.read, [data], how))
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
        # We cannot advise saving the document as UTF-8: it would no longer match its XLIFF.
        having = (i for i, text in enumerate(texts) if error.character in text.text)
        raise Malformed(
            None,
            f"unit {next(having, 0) + 1} has {error.character!r}, which the encoding of {path} "
            "lacks; write it in another way",
        ) from None


def _unit_name(index: int, segment: Segment, path: Path) -> str:
    return f"unit {index + 1} ({path.name}, {segment.place})"


def _pair(source: str | None, target: str | None) -> tuple[str | None, str | None]:
    """Gives the pair of languages for a run without drafts, where no model names them."""
    if not target:
        raise InputError("an XLIFF names its target language; give --to")
    pair = languages.normalise(source or PIVOT), languages.normalise(target)
    if pair[0] == pair[1]:
        raise InputError(f"the source and the target are both {pair[0]}; give --from and --to")
    return pair


def _check_is_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path")
    if not path.is_file():
        raise InputError(f"{path} is not a file; give one document, with an XLIFF of its own")


def _check_holds_no_work(output: Path) -> None:
    if not output.exists():
        return
    with naming(output):
        data = formats.file_bytes(output)
    if data and not writing.is_untouched(data):
        raise InputError(
            f"{output} is not an XLIFF as Dragoman wrote it, and may hold a translator's work; "
            "remove it, or give another -o"
        )


def _prepare(output: Path) -> None:
    check_writable(output)
    remove_abandoned(output.resolve())
