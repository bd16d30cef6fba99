"""Undoes the preparations: puts ICU's branches back, and then the source's style."""

from collections.abc import Sequence
from dataclasses import replace

from dragoman.pipeline.finish.restyle import restyle
from dragoman.pipeline.jobs import Job
from dragoman.pipeline.model import Model
from dragoman.pipeline.prepare.prepared import Prepared
from dragoman.pipeline.records import Sentence, from_parts


def finish(
    model: Model, sentence: Prepared, versions: Sequence[Sentence], branches: Sequence[Sentence]
) -> Job[list[Sentence]]:
    finished = []
    for version in versions:
        if sentence.message:
            text = sentence.message.filled(version.text, [each.text for each in branches])
            version = from_parts(sentence.text, text, [*branches, version])
        if sentence.normalised:
            text = sentence.text
            if version.origin != "source":
                text = yield from restyle(sentence.normalised, version.text, model)
            if (version.source, version.text) != (sentence.text, text):
                version = replace(version, source=sentence.text, text=text)
        finished.append(version)
    return finished
