"""Extracts with stand-ins for a model, and edits the XLIFF as a translator's tool would."""

from lxml import etree

import dragoman
from dragoman.api.exchange import write_xliff
from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.pipeline.records import Finished, Sentence, summed_up
from dragoman.workflows.files import FileTranslator
from dragoman.workflows.summary import Report

NAMESPACE = "urn:oasis:names:tc:xliff:document:1.2"


def model(change, doubts=lambda text: len(text) % 3 == 0):
    """It warns of the segments that it `doubts`."""

    def translate(texts):
        for source in texts:
            marked = change(source)
            said = ("the model is unsure & <lost>",) * doubts(source.text)
            sentence = Sentence(source.text, marked.text, warnings=said)
            yield Finished(summed_up(marked.text, [sentence]), marked)

    return translate


def extract(path, xliff, translate=None, target="de", **reading):
    xliff.unlink(missing_ok=True)
    how = Reading("en", target, **reading)
    write_xliff(path, xliff, formats.of(path), how, Report(), translate)
    return xliff


def translate(path, output, translate, target="de", **reading):
    FileTranslator(Reading("en", target, **reading)).translate(path, output, translate)
    return output.read_bytes()


def merge(path, xliff, suffix=None):
    """The merged file's bytes, and the report."""
    output = xliff.with_name(f"merged{suffix or path.suffix}")
    report = dragoman.merge(path, xliff, output)
    return output.read_bytes(), report


def units(root):
    return list(root.iter("{*}trans-unit"))


def edit(xliff, change):
    """Saves the file again, after `change` has had its root."""
    root = etree.fromstring(xliff.read_bytes())
    change(root)
    xliff.write_bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True))
    return xliff


def set_target(unit, content, state="translated"):
    """`content` is XML. With None the unit has no target."""
    for old in unit.findall("{*}target"):
        unit.remove(old)
    if content is not None:
        state = f' state="{state}"' if state else ""
        target = etree.fromstring(f'<target xmlns="{NAMESPACE}"{state}>{content}</target>')
        unit.find("{*}source").addnext(target)
