"""Glossaries and memories whose rows name their own languages."""

import pytest

from dragoman.corpora.terminology import read_glossary
from dragoman.errors import InputError
from dragoman.memory.reading import read_memory
from dragoman.text.direction import Direction

EN_DE = Direction("en", "de")
DEEPL = "car,Wagen,EN,DE\ncar,voiture,EN,FR\nHaus,house,DE,EN\nunit,Aggregat,EN,DE\n"


def read(tmp_path, text, direction=EN_DE, name="a.csv"):
    (tmp_path / name).write_text(text, newline="")
    return read_glossary(tmp_path / name, direction)


@pytest.mark.parametrize(
    "text",
    [
        DEEPL,
        "source,target,source_lang,target_lang\n" + DEEPL,
        "\ufeffOur terms;;;\r\n\r\n" + DEEPL.replace(",", ";").replace("\n", "\r\n"),
        '"car","Wagen","en-US","de_DE"\n,,,\nunit,Aggregat\n',
        "English,German,car,Wagen\nEnglish,Swahili,car,gari\nEnglish,German,unit,Aggregat\n",
        "Target Language,Source Term,Note,Target Term\nde,car,x,Wagen\nde,unit,,Aggregat\nfr,car",
        "car,Wagen,de\ncar,voiture,fr\nunit,Aggregat,de\n",
        "id,language,term\n1,en,car\n1,fr,auto\n1,de,Wagen\n2,de,Aggregat\n2,en,unit\n3,en,x\n",
    ],
)
def test_the_rows_for_the_pair_are_read(tmp_path, text):
    assert read(tmp_path, text) == {"car": "Wagen", "unit": "Aggregat"}


def test_the_nearest_variety_wins_and_another_script_does_not_apply(tmp_path):
    text = "file,ficheiro,EN,PT-PT\nfile,arquivo,EN,PT-BR\nkey,chave,EN,PT\nfile,檔案,EN,ZH-HANT\n"
    assert read(tmp_path, text, Direction("en", "pt-br")) == {"file": "arquivo", "key": "chave"}
    with pytest.raises(InputError, match=r"no row from en to zh \(it has EN to PT-PT, EN to PT-BR"):
        read(tmp_path, text, Direction("en", "zh"))


def test_a_header_of_languages_is_still_a_header(tmp_path):
    text = "en,de,fr\nEnglish,Englisch,anglais\nGerman,Deutsch,allemand\n"
    assert read(tmp_path, text) == {"English": "Englisch", "German": "Deutsch"}
    assert read(tmp_path, "key,note,en,de\na,,car,Wagen\n") == {"car": "Wagen"}


def test_a_memory_is_read_in_the_same_way(tmp_path):
    (tmp_path / "a.tsv").write_text(DEEPL.replace(",", "\t"))
    assert read_memory(tmp_path / "a.tsv", Direction("en", "fr")).exact("car") == "voiture"
