import io
import itertools
import re
import zipfile

import polib
import pypdf
import pysubs2
import pytest
from lxml import etree
from support import T5_SMALL, shared
from support.documents import read, same, translated
from support.oracles import check_opens, converted
from support.subtitles import whole_cues

import dragoman
from dragoman.backends import _engine
from dragoman.documents import formats
from dragoman.documents.core.catalogue import entries_of

KINDS = """ass docx epub ftl html ipynb md mdx odt pdf po pptx properties resx rst srt strings
stringsdict ts vtt xcstrings xliff xlsx yml""".split()
ZIPPED = ("docx", "pptx", "xlsx", "odf", "epub")
COUNTED = ("markdown", "html", "srt", "vtt", "po", "xliff", "docx")
# How many warnings t5-small gets on the AVX2 kernels, by file and target. Other files get none.
WARNINGS = {
    ("letter.html", "fr"): 2,
    ("hatch-install.md", "fr"): 3,
    ("humanize-readme.md", "fr"): 3,
    ("material-getting-started.md", "fr"): 2,
    ("metrics.md", "fr"): 1,
    ("starting-a-project.md", "de"): 2,
    ("starting-a-project.md", "fr"): 2,
    ("debug-toolbar.de.po", "de"): 6,
    ("django-comments.fr.po", "fr"): 5,
    ("sintel.en.srt", "fr"): 2,
    ("transfer-learning.en.srt", "fr"): 2,
    ("elephants-dream-descriptions.en.vtt", "fr"): 1,
    ("elephants-dream.en.vtt", "de"): 2,
    ("elephants-dream.en.vtt", "fr"): 8,
    ("everything-core.v20.xlf", "fr"): 1,
}
HAS_AVX2 = "avx2" in _engine.instruction_sets()


@pytest.fixture(autouse=True)
def same_kernels(monkeypatch):
    """Each instruction set rounds in its own way, which can change a translation."""
    if HAS_AVX2:
        monkeypatch.setenv("DRAGOMAN_ISA", "avx2")


def samples():
    return [path for path in sorted(shared("data/formats").glob("*/*")) if formats.of(path)]


def targets(path):
    """A bilingual file has its own."""
    if formats.of(path).name not in ("po", "xliff", "qt"):
        return ["de", "fr"]
    return ["fr" if path.name.startswith(("django-comments", "everything-core", "birds")) else "de"]


def skeleton(path, data):
    """All that translating must leave as it is."""
    if path.suffix == ".docx":
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            body = etree.fromstring(package.read("word/document.xml"))
            blocks = body.iter("{*}p", "{*}tbl", "{*}tc", "{*}drawing", "{*}hyperlink")
            return sorted(package.namelist()), sorted(block.tag for block in blocks)
    if (format := formats.of(path).name) in ZIPPED:
        return sorted(zipfile.ZipFile(io.BytesIO(data)).namelist())
    if format == "pdf":
        return [page.mediabox for page in pypdf.PdfReader(io.BytesIO(data)).pages]
    text = data.decode("utf-8-sig")
    if format == "po":
        entries = polib.pofile(text)
        return [(e.msgctxt, e.msgid, e.occurrences, {*e.flags} - {"fuzzy"}) for e in entries]
    if format == "xliff":
        root = etree.fromstring(data)
        for unit in root.iter("{*}trans-unit", "{*}segment"):
            if (target := unit.find("{*}target")) is not None:
                inline = [
                    sorted(e.tag for e in side.iterdescendants()) for side in (unit[0], target)
                ]
                assert inline[0] == inline[1]
                unit.remove(target)
        for note in root.xpath("//*[local-name()='note'][@*='dragoman']"):
            notes = note.getparent()
            notes.remove(note)
            if notes.tag.endswith("}notes") and not len(notes):
                notes.getparent().remove(notes)
        ours = ("state", "subState", "trgLang")
        return [(e.tag, e.text, [a for a in e.items() if a[0] not in ours]) for e in root.iter()]
    if format == "html":
        text = re.sub(r'(alt|title|lang|value|placeholder|summary|aria-label)="[^"]*"', "", text)
        return sorted(re.findall(r"<pre>.*?</pre>|<code>.*?</code>|<[^>]*>", text, re.DOTALL))
    if format in ("markdown", "mdx"):
        syntax = r"^ *```.*?```|`[^`\n]+`|\]\([^ )]+|^ *(?:#+ |!!! \w+|\?\?\?|=== |:::\w*)"
        return sorted(re.findall(syntax, text, re.DOTALL | re.MULTILINE))
    if format in ("srt", "vtt", "ass"):
        names = re.findall(r"^(.+?)\r?\n.*-->", text, re.MULTILINE) if format == "vtt" else []
        voices = [voice for voice, _ in itertools.groupby(re.findall("<v [^>]*>", text))]
        return whole_cues(data, path.read_bytes()), [n for n in names if n.strip()], voices
    # The keys of a catalogue. The other formats' own tests compare their trees.
    language = next((code for code in ("de", "fr") if re.search(f"^{code}:", text, re.M)), None)
    return [entry.key for entry in entries_of(read(format, data, source=language, target=None))]


@pytest.mark.slow
def test_an_identity_changes_nothing_but_targets_and_marks():
    # These gain the target's name or its plural forms, which their own tests look at.
    marked = ("po", "xliff", "qt", "xcstrings", *ZIPPED, "pdf", "yaml", "fluent")
    for path in samples():
        data, format, target = path.read_bytes(), formats.of(path).name, targets(path)[0]
        result = translated(format, data, same, target=target, overwrite=True)
        assert result == data or format in marked, path.name
        assert skeleton(path, result) == skeleton(path, data), path.name
        shouted = translated(format, data, target=target, overwrite=True)
        assert shouted != result and skeleton(path, shouted) == skeleton(path, data), path.name


def check_translates(path, folder):
    for target in targets(path):
        output = folder / f"{target}-{path.name}"
        translator = dragoman.load(T5_SMALL, target=target, device="cpu")
        report = translator.translate_file(path, output, overwrite=True)
        print(f"{output.name}: {report}")
        assert report.files == 1 and output.read_bytes() != path.read_bytes()
        assert skeleton(path, output.read_bytes()) == skeleton(path, path.read_bytes()), path.name
        check_opens(output)
        if formats.of(path).name in COUNTED and HAS_AVX2:
            # A subtitle that is too long for its time is no fault of the translation.
            warnings = [warning for warning in report.warnings if "its limit is" not in warning]
            assert len(warnings) == WARNINGS.get((path.name, target), 0), (path.name, warnings)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_real_files_translate_and_open_in_other_tools(t5, tmp_path, kind):
    for path in sorted(shared(f"data/formats/{kind}").iterdir()):
        check_translates(path, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("origin", "kind"),
    [
        ("pptx/autogen.pptx", "odp"),
        ("xlsx/employee-survey.xlsx", "ods"),
        ("xlsx/employee-survey.xlsx", "csv:Text - txt - csv (StarCalc):44,34,76"),
        ("xlsx/employee-survey.xlsx", "tsv:Text - txt - csv (StarCalc):9,34,76"),
        ("ass/job-interview.en.ass", "ssa"),
    ],
)
def test_files_that_other_tools_wrote(t5, tmp_path, origin, kind):
    origin = shared(f"data/formats/{origin}")
    if kind == "ssa":
        pysubs2.load(str(origin)).save(str(path := tmp_path / "made.ssa"))
    else:
        [path] = converted([origin], kind, tmp_path)
    check_translates(path, tmp_path)
