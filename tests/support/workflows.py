"""Translates files and folders with a stand-in for the model."""

from dragoman.documents.core.document import Reading
from dragoman.pipeline.records import Finished, Translation
from dragoman.workflows.files import FileOptions, FileTranslator
from support.documents import shout


def run(source, target, seen=None, stand_in=shout, **options):
    def translate(segments):
        for marked in segments:
            if seen is not None:
                seen.append(marked.text)
            if "crash" in marked.text:
                raise KeyboardInterrupt
            yield Finished(
                Translation("", warnings=("odd",) * ("odd" in marked.text)), stand_in(marked)
            )

    reuse = options.pop("reuse", True)
    files = FileTranslator(Reading("en", "de"), FileOptions(**options), reuse)
    return files.translate(source, target, translate)
