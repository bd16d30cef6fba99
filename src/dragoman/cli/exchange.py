"""dragoman extract, dragoman merge"""

from pathlib import Path
from typing import Annotated

from dragoman.cli import flags
from dragoman.cli.command import Argument, Option
from dragoman.cli.translate import show_report


def extract(
    document: Annotated[Path, Argument(help="A file of any format that `translate` reads.")],
    *,
    output: Annotated[Path, Option("-o", "--output", help="The XLIFF. {lang} is the target.")],
    no_drafts: Annotated[
        bool, Option("--no-drafts", help="Leave the targets empty, and so need no model.")
    ] = False,
    format: flags.Format = None,
    overwrite: flags.Overwrite = False,
    keys: flags.Keys = None,
    skip_keys: flags.SkipKeys = None,
    model: flags.Models = None,
    catalogue: flags.Catalogue = None,
    source: flags.Source = None,
    target: flags.Targets = None,
    how: flags.Translating,
    report: flags.ReportFile = None,
    hardware: flags.Hardware,
    encoding: flags.Encoding = "utf-8",
    json: flags.Json = False,
) -> None:
    """Write a document as XLIFF for a translator, with our drafts."""
    from dragoman.api import exchange

    if source and source.lower() == "auto":
        from dragoman.workflows import detecting

        source = detecting.detected(detecting.first_words(document, format, encoding), model or [])
    done = exchange.extract(
        document,
        output,
        model=model,
        source=source,
        target=target,
        drafts=not no_drafts,
        catalogue=catalogue,
        format=format,
        encoding=encoding,
        overwrite=overwrite,
        keys=keys,
        skip_keys=skip_keys,
        report=report,
        **vars(hardware),
        **how.options(),
    )
    show_report(done, json)


def merge(
    document: Annotated[Path, Argument(help="The file that was extracted.")],
    xliff: Annotated[Path, Argument(help="Its XLIFF, as the translator has saved it.")],
    *,
    output: Annotated[Path, Option("-o", "--output", help="Where the translation is written.")],
    force: flags.Force = False,
    json: flags.Json = False,
) -> None:
    """Write a document with the translations of its XLIFF."""
    from dragoman.api import exchange

    show_report(exchange.merge(document, xliff, output, force=force), json)
