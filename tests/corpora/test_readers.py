import csv
import gzip
import io
import json
from xml.sax.saxutils import escape

import polib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import shared

from dragoman.corpora.corpus import Corpus
from dragoman.documents.tables.pairs import read_table
from dragoman.errors import InputError
from dragoman.text.direction import Direction

EN_DE = Direction("en", "de")
PAIRS = [('He said "no", twice; then left.', "Er sagte „nein“, zweimal."), ("Größe <1>", "a & b")]


def read(path, content=None, direction=EN_DE):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [tuple(pair) for pair in Corpus.find(path, direction).pairs()]


def as_csv(pairs, header=("en", "de"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([*filter(None, [header]), *pairs])
    return text.getvalue()


def as_po(pairs):
    catalogue = polib.POFile()
    catalogue.metadata = {"Language": "de_DE", "Content-Type": "text/plain; charset=UTF-8"}
    catalogue.extend(polib.POEntry(msgid=source, msgstr=target) for source, target in pairs)
    return str(catalogue)


def units(template, pairs):
    return "".join(template.format(*map(escape, pair)) for pair in pairs)


TMX_UNIT = '<tu><tuv xml:lang="DE-at"><seg>{1}</seg></tuv><tuv lang="en"><seg>{0}</seg></tuv></tu>'
SIDES = "<source>{0}</source><target>{1}</target>"
WRITERS = {
    "a.csv": as_csv,
    "b.CSV": lambda p: "My memory\n\n" + as_csv(p, ("English", "German"), delimiter=";"),
    "c.csv": lambda p: as_csv([(1, t, s) for s, t in p], ("id", "DE", "EN")) + ",,\n",
    "d.csv": lambda p: as_csv(p, None, quoting=csv.QUOTE_ALL),
    "a.tsv": lambda p: "source\ttarget\n" + "".join(f"{s}.\t{t}.\n" for s, t in p),
    "b.tsv": lambda p: as_csv(p, delimiter="\t", quoting=csv.QUOTE_ALL),
    "a.jsonl": lambda p: "".join(json.dumps({"de": t, "en": s}) + "\n\n" for s, t in p),
    "b.jsonl": lambda p: "\r\n".join(
        json.dumps({"id": 1, "translation": {"en": s, "de": t}}, ensure_ascii=False) for s, t in p
    ),
    "a.tmx": lambda p: f"<tmx><header/><body>{units(TMX_UNIT, p)}</body></tmx>",
    "a.xliff": lambda p: (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en-US">'
        f"<body>{units(f'<trans-unit>{SIDES}</trans-unit>', p)}</body></file></xliff>"
    ),
    "b.xlf": lambda p: (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="de" trgLang="en"><file>'
        + units(f"<unit><segment>{SIDES}</segment></unit>", [pair[::-1] for pair in p])
        + "</file></xliff>"
    ),
    "a.po": as_po,
}
text = st.text("xq ü出😍\"',;|\\<&\u2028", max_size=12).map(lambda middle: f"W{middle}x")


@pytest.mark.parametrize("name", WRITERS)
@given(
    pairs=st.lists(st.tuples(text, text), min_size=1, max_size=4),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    zipped=st.booleans(),
)
def test_what_is_written_is_read(tmp_path_factory, name, pairs, encoding, zipped):
    data = WRITERS[name](pairs).encode(encoding)
    path = tmp_path_factory.mktemp("corpus") / (name + ".gz" * zipped)
    end = "." * (name == "a.tsv")
    expected = [tuple(" ".join(side.split()) + end for side in pair) for pair in pairs]
    assert read(path, gzip.compress(data) if zipped else data) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'en,de\r"a, b",c\rd,e\r'),
        ("a.tsv", '"a, b"\t"c"\n\n"d"\t"e"\n'),
        ("a.jsonl", '{"en": "a, b", "de": "c"}\r{"en": "d", "de": "e"}'),
    ],
)
def test_macintosh_rows_and_cells_that_are_all_quoted(tmp_path, name, content):
    assert read(tmp_path / name, content) == [("a, b", "c"), ("d", "e")]


def test_only_a_line_feed_ends_a_line(tmp_path):
    (tmp_path / "c.EN").write_bytes("a\rb\u2028c\r\nd\n".encode())
    (tmp_path / "c.de.gz").write_bytes(gzip.compress(b"x\ty\nz"))
    assert read(tmp_path / "c") == [("a b c", "x y"), ("d", "z")]
    (tmp_path / "c.EN").write_text("a\nb\nc\n")
    with pytest.raises(InputError, match=r"c\.EN has 3 lines and .*c\.de\.gz has 2"):
        read(tmp_path / "c")


def test_a_tsvs_own_quotation_marks_stay(tmp_path):
    content = '"Go," he said.\t"Geh\n"Yes."\t"Er ""ging""."\nSource\tTarget\n'
    expected = [('"Go," he said.', '"Geh'), ('"Yes."', 'Er "ging".'), ("Source", "Target")]
    assert read(tmp_path / "a.tsv", content) == expected


def test_a_first_pair_is_not_taken_for_a_header(tmp_path):
    assert read(tmp_path / "a.tsv", "Cat\tKatze\nGo\tLos\n") == [("Cat", "Katze"), ("Go", "Los")]


@pytest.mark.parametrize("row", ["car\tcar", "my\tmi", "in\ten", "arm\tArm", "Zulu\tZulu"])
def test_words_that_are_also_language_codes_are_a_pair(tmp_path, row):
    assert read(tmp_path / "terms.tsv", row) == [tuple(row.split("\t"))]


@pytest.mark.parametrize(
    ("first", "target", "kept"),
    [("May", "ms", True), ("ice", "is", True), ("en", "ms", False), ("English", "ms", False)],
)
def test_a_lone_first_cell_is_a_term_unless_it_names_the_source(tmp_path, first, target, kept):
    (path := tmp_path / "terms.csv").write_text(f"{first}\nAcme\n")
    pairs = read_table(path, Direction("en", target), "utf-8", lone_sources=True)
    assert [pair.source for pair in pairs] == [first] * kept + ["Acme"]


@pytest.mark.parametrize(
    ("header", "target"), [("Swahili,English", "sw"), ("swh_Latn,eng_Latn", "sw"), ("no,en", "nb")]
)
def test_a_header_may_name_a_language_in_any_way(tmp_path, header, target):
    assert read(tmp_path / "a.csv", f"{header}\nb,a\n", Direction("en", target)) == [("a", "b")]


def test_a_po_file_that_declares_no_charset_is_in_the_encoding_given(tmp_path):
    (path := tmp_path / "a.po").write_bytes(b'msgid "size"\nmsgstr "Gr\xf6\xdfe"\n')
    assert list(Corpus.find(path, EN_DE, "windows-1252").pairs()) == [("size", "Größe")]


def test_po_plurals_and_fuzzy_entries(tmp_path):
    content = (
        'msgid "One file"\nmsgid_plural "Files"\nmsgstr[0] "Eine Datei"\nmsgstr[1] "Dateien"\n\n'
        '#, fuzzy\nmsgid "Open"\nmsgstr "Zu"\n\n#~ msgid "Old"\n#~ msgstr "Alt"\n'
    )
    expected = [("One file", "Eine Datei"), ("Files", "Dateien"), ("Open", "")]
    assert read(tmp_path / "a.po", content) == expected


BOMB = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.tsv", "a\tb\nc\n", r"a\.tsv, line 2: 1 column"),
        ("a.tsv", "a\tb\tc\n", "line 1: 3 columns.*header"),
        ("a.csv", 'en,de\n"a\nb",c\nd,e,f\n', "line 4: 3 columns"),
        ("a.csv", 'en,de\na,b\n"c,d\ne,f\n', "line 3: .*quotation"),
        ("a.csv", "en,fr\na,b\n", "names en and fr, not en and de"),
        ("a.csv", b"en,de\ncaf\xe9,b\n", "line 2.*--encoding"),
        ("a.csv.gz", gzip.compress(b"en,de\n")[:-6], "not whole gzip"),
        ("a.jsonl", '{"en": "a", "de": "b"}\n{"en": "a",\n', "line 2: not JSON"),
        ("a.jsonl", '{"en": "a", "fr": "b"}', "line 1: no text under the keys en and de"),
        ("a.jsonl", '{"en": "a", "de": 5}', "line 1: no text"),
        ("a.jsonl", '{"en": "a", "de": "\\ud800"}', "line 1: half a surrogate"),
        ("a.jsonl", "[" * 100_000, "line 1: not JSON"),
        ("a.tmx", "<tmx>\n<tu>\n</tmx>", "line 3: malformed XML"),
        ("a.tmx", '<tmx><tu><tuv lang="fr"/></tu></tmx>', "no unit in both en and de .*fr"),
        ("a.tmx", f'<!DOCTYPE tmx [<!ENTITY e0 "x">{BOMB}]><tmx>&e10;</tmx>', "malformed XML"),
        (
            "a.xlf",
            '<xliff trgLang="fr"><segment><source/></segment></xliff>',
            "to fr, not en to de",
        ),
        ("a.po", 'msgid "a"\nmsgstr "b"\nnonsense\n', "line 3: not PO"),
        ("a.po", as_po(PAIRS).replace("de_DE", "fr"), "to fr, not en to de"),
        ("a.docx", "", r"cannot find both .*a\.docx\.en"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content)


def test_an_outside_entity_is_never_read(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    body = TMX_UNIT.format("&x;", "b")
    content = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{secret.as_uri()}">]><tmx>{body}</tmx>'
    with pytest.raises(InputError, match="malformed XML"):
        read(tmp_path / "a.tmx", content)


@pytest.mark.parametrize(
    ("name", "target", "pair"),
    [
        ("tmx/omegat-excerpt.en-de.tmx", "de", ("Find an email", "Eine E-Mail")),
        ("tmx/inline-codes-utf16.en-fr.tmx", "fr", ("The big black cat", "Le gros chat noir")),
        ("xliff/focus-ios.de.v12.xliff", "de", ("Erase browsing", "Surf-Sitzung")),
    ],
)
def test_real_files(name, target, pair):
    first = read(shared(f"data/formats/{name}"), direction=Direction("en", target))[0]
    assert all(side.startswith(start) for side, start in zip(first, pair, strict=True))
