"""dragoman extract, dragoman merge"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.translate import show_report


def extract(
    document: Annotated[
        Path | None, Argument(help="A file of any format that `translate` reads.")
    ] = None,
    *,
    unapproved: Annotated[
        bool, Option(help="Write all that is missing, stale or a draft in dragoman.toml's files.")
    ] = False,
    output: Annotated[Path, Option("-o", "--output", help="The XLIFF. {lang} is the target.")],
    no_drafts: Annotated[
        bool, Option(help="Leave the targets empty, and so need no model.")
    ] = False,
    reading: flags.Document,
    choice: flags.ModelChoiceForTargets,
    how: flags.Translating,
    report: flags.ReportFile = None,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Write a document, or what a project needs, as XLIFF for a translator, with our drafts."""
    from dragoman.api import exchange

    if document and choice.source and choice.source.lower() == "auto":
        from dragoman.workflows import detecting

        sample = detecting.first_words(document, reading.format, encoding)
        choice = replace(choice, source=detecting.detected(sample, choice.model or []))
    done = exchange.extract(
        document,
        output,
        unapproved=unapproved,
        drafts=not no_drafts,
        encoding=encoding,
        report=report,
        **vars(reading),
        **vars(choice),
        **vars(hardware),
        **how.options(),
    )
    show_report(done, json)


def merge(
    document: Annotated[Path, Argument(help="The file that was extracted; or a project's XLIFF.")],
    xliff: Annotated[
        Path | None, Argument(help="The document's XLIFF, as the translator has saved it.")
    ] = None,
    *,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Where the document's translation is written.")
    ] = None,
    force: flags.Force = False,
    json: flags.Json = False,
) -> None:
    """Write the translations of an XLIFF into its document, or into its project."""
    from dragoman.api import exchange

    show_report(exchange.merge(document, xliff, output, force=force), json)
