"""CSV and TSV. The csv module is the oracle."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.documents import awkward, phrases, read, same, saying, sources, translated, with_kept

from dragoman import InputError
from dragoman.documents.core.catalogue import entries_of
from dragoman.documents.core.document import OtherFormat

SHEET = """\
key,en,de,Comment,Max length
open,open it,,On a button,12
close,"close, now",zu,,

link,https://example.org,,,
short,bye
"""
TABLE = "id,Title,Body,price\na1,red hat,warm and soft,3\na2,=A1,TRUE,4\n"


def test_a_sheets_empty_cells_are_filled():
    expected = SHEET.replace("it,,", "it,OPEN IT,").replace("bye", "bye,BYE")
    expected = expected.replace("org,,", "org,https://example.org,")
    assert translated("csv", SHEET) == expected
    assert translated("csv", SHEET, overwrite=True) == expected.replace("zu", '"CLOSE, NOW"')
    document = read("csv", SHEET)
    first = document.segments[0]
    assert (first.key, first.note, first.limit) == ("open", "On a button", 12)
    assert [(e.key, e.source, e.raw) for e in entries_of(document)[:2]] == [
        ("open", "open it", ""),
        ("close", "close, now", "zu"),
    ]
    assert sources("csv", SHEET, keys=("sh*",)) == ["bye"]
    assert sources("csv", SHEET, keys=("EN",)) == ["open it", "bye"]


@pytest.mark.parametrize(
    ("source", "added"),
    [
        ("en", "fr"),
        ("EN", "FR"),
        (" en_US ", "fr"),
        ("English", "French"),
        ("English(en)", "French(fr)"),
        ("text_en", "text_fr"),
    ],
)
def test_the_targets_column_is_added_and_found_again(source, added):
    text = f"Key,{source}\na,cat\n"
    result = translated("csv", text, target="fr")
    assert result == f"Key,{source},{added}\na,cat,CAT\n"
    assert translated("csv", result, saying("x"), target="fr") == result
    assert with_kept("csv", text, result, "fr") == result


def test_several_fields_and_named_roles():
    text = "id,title_en,title_de,body_en\n1,cat,,dog\n"
    assert translated("csv", text) == "id,title_en,title_de,body_en,body_de\n1,cat,CAT,dog,DOG\n"
    assert translated("csv", "Source,Target\ncat,\n") == "Source,Target\ncat,CAT\n"
    assert translated("csv", "key,value,note\nup,cat,dog\n") == "key,value,note\nup,CAT,dog\n"
    regions = "key,en,pt-PT\na,cat,gato\n"
    assert translated("csv", regions, target="pt-br") == "key,en,pt-PT,pt-BR\na,cat,gato,CAT\n"


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("title", ["", "Our texts\r\n\r\n", "Our texts,,\r\n,,\r\n", "sep=,\r\n"])
def test_as_spreadsheets_save_it(separator, encoding, title):
    text = f"{title}Key,EN,DE\r\na,cat,\r\n,,\r\nb,dog,".replace(",", separator)
    expected = text.replace(f"cat{separator}", f"cat{separator}CAT") + "DOG"
    assert translated("csv", text.encode(encoding)) == expected.encode(encoding)


def test_a_plain_table_is_translated_in_place():
    assert translated("csv", TABLE, same) == TABLE
    assert sources("csv", TABLE) == ["red hat", "warm and soft"]
    assert "line 1: this row" in read("csv", TABLE).warnings[0]
    assert translated("csv", TABLE, keys=("title",)) == TABLE.replace("red hat", "RED HAT")
    assert [s.key for s in read("csv", TABLE, skip_keys=("Title",)).segments] == ["a1.Body"]
    assert with_kept("csv", TABLE, translated("csv", TABLE)) == translated("csv", TABLE)


@pytest.mark.parametrize("sign", "=+-@")
def test_a_translation_is_never_a_formula(sign):
    document = read("csv", "en,de\ncat,\n")
    document.segments[0].translation = saying(f"{sign}1")(None)
    assert document.write() == f"en,de\ncat,'{sign}1\n".encode()
    assert "formula" in document.segments[0].warnings[0]


@given(
    st.lists(st.tuples(awkward, phrases), min_size=1, max_size=5),
    awkward.map('"{}\n\t,;'.format) | awkward,
    st.sampled_from([("csv", ","), ("csv", ";"), ("tsv", "\t")]),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
)
def test_any_sheet_reads_back(rows, text, dialect, quoting):
    (format, separator), file = dialect, io.StringIO()
    csv.writer(file, delimiter=separator, quoting=quoting).writerows([("key", "en"), *rows])
    result = translated(format, file.getvalue(), saying(text))
    assert list(csv.reader(io.StringIO(result), delimiter=separator)) == [
        ["key", "en", "de"],
        *([*row, text] for row in rows),
    ]


def test_a_kept_value_is_quoted_for_our_separator():
    result = with_kept("csv", "key,en\na,cat\n", "key;en;de\na;cat;ja, gut\n")
    assert result == 'key,en,de\na,cat,"ja, gut"\n'


@pytest.mark.parametrize(
    ("text", "reading", "message"),
    [
        ('key,en\na,"cat\nb,dog\n', {}, "line 2: a quote"),
        ("key,en\na,cat\nb,cat, dog\n", {}, "line 3: 3 cells"),
        ("key,fr\na,chat\n", {}, "none for en"),
        ("key,en,de-AT,de-CH\na,cat,,\n", {}, "de-AT and de-CH could each"),
        (TABLE, {"keys": ("text",)}, "choose from id, Title"),
    ],
)
def test_what_is_ambiguous_is_named(text, reading, message):
    with pytest.raises(InputError, match=message):
        read("csv", text, **reading)


def test_in_a_folder_only_sheets_are_translated():
    for text in (TABLE, "id,name_en,people\n1,Rome,3\n", "", 'a,"b\n', "source,count\nweb,3\n"):
        with pytest.raises(OtherFormat):
            read("csv", text, name="data.csv", in_folder=True)
    assert read("csv", SHEET, name="data.csv", in_folder=True).segments
