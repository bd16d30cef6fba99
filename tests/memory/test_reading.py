import gzip
import random

import polib
import pytest

from dragoman.errors import InputError
from dragoman.memory.reading import read_memory
from dragoman.memory.store import MemoryUnit
from dragoman.text.direction import Direction

RUSSIAN = (
    "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : "
    "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;"
)


def po(language, body, header=""):
    return f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"{header}\\n"\n\n{body}\n'


def entry(source, target):
    return f'msgid "{source}"\nmsgstr "{target}"\n\n'


def xliff(language, body):
    languages = f'source-language="en" target-language="{language}"'
    return f'<xliff version="1.2"><file {languages}><body>{body}</body></file></xliff>'


def trans_unit(source, target, id="1", more=""):
    sides = f"<source>{source}</source><target>{target}</target>"
    return f'<trans-unit id="{id}">{sides}{more}</trans-unit>'


def tmx(language, source, target, more=""):
    sides = (("en", source), (language, target))
    variants = "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in sides)
    return f"<tmx><body><tu>{more}{variants}</tu></body></tmx>"


def read(folder, files, target="de", name="", source="en"):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        data = text.encode()
        (folder / path).write_bytes(gzip.compress(data) if path.endswith(".gz") else data)
    return read_memory(folder / name, Direction(source, target))


def test_a_folder_gives_its_files_of_the_right_languages(tmp_path, caplog):
    files = {
        "de/LC_MESSAGES/a.po": po("de", entry("one", "eins") + entry("last", "früher")),
        "de/LC_MESSAGES/b.po.gz": po("", entry("two", "zwei")),
        "src/app.xlf": xliff("de-DE", trans_unit("three", "drei")),
        "x.TMX": tmx("de", "four", "vier"),
        "en/terms.csv": "en,de\nfive,fünf\n",
        "text.en": "six\n",
        "text.de": "sechs\n",
        "z.tsv": "last\tspäter\n",
        "z.jsonl": '{"en": "seven", "de": "sieben"}\n',
        "notes.md": "Not a memory.",
        ".git/a.po": po("de", entry("hidden", "versteckt")),
        "de_CH/a.po": po("de_CH", entry("big", "gross")),
        "en/a.po": po("en", entry("colour", "color")),
        "fr/a.po": po("fr", entry("one", "un") + "broken"),
        "fr/b.po": po("", entry("two", "deux")),
        "fr/c.tsv": "three\ttrois\n",
        "other/a.xlf": xliff("fr", trans_unit("three", "trois")),
        "other/b.tmx": tmx("fr", "four", "quatre"),
        "other/c.csv": "key,en,fr\nk,five,cinq\n",
        "other/d.jsonl": '{"en": "seven", "fr": "sept"}\n',
        "text.fr": "six\n",
    }
    targets = "eins zwei drei vier fünf sechs sieben später".split()
    assert sorted(unit.target for unit in read(tmp_path, files)) == sorted(targets)
    assert "z.tsv names no language, and is taken for de" in caplog.text


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ("pt-br", "pt_BR"),
        ("pt-pt", "pt"),
        ("zh", "zh_CN"),
        ("zh-hant", "zh_TW"),
        ("sr", "sr"),
        ("sr-latn", "sr@latin"),
        ("ca", "ca"),
        ("es", "es_MX"),
    ],
)
def test_the_closest_variety_wins(tmp_path, asked, expected):
    codes = "pt pt_BR zh_CN zh_TW sr sr@latin ca ca@valencia es_MX".split()
    files = {f"{code}.po": po(code, entry("a", code) + entry(code, "x")) for code in codes}
    memory = read(tmp_path, files, asked)
    assert memory.exact("a") == expected
    assert len(memory) == 2 + (asked == "pt-br")


def test_a_folder_is_read_backwards_only_into_its_source_language(tmp_path):
    files = {"de.po": po("de", entry("dog", "Hund"))}
    assert read(tmp_path, files, "en", source="de").exact("Hund") == "dog"
    with pytest.raises(InputError, match="holds no translation between de and fr"):
        read(tmp_path, files, "fr", source="de")


@pytest.mark.parametrize(
    ("files", "name", "message"),
    [
        ({"a.po": po("fr", entry("a", "b"))}, "", "holds no translation between en and de"),
        ({"a.po": po("fr", entry("a", "b"))}, "a.po", "to fr, not en to de"),
        ({"a.po": po("de", "#, fuzzy\n" + entry("a", "b"))}, "a.po", "holds no translation"),
        ({"a.tsv": "a\tb\n", "b.po": po("de", "broken")}, "", "b.po, line 6: not PO syntax"),
        ({"a.tsv": "a\tb\n", "b.tmx": "<tmx>"}, "", "b.tmx, line 1"),
        ({"a.en": "a\nb\n", "a.de": "a\n"}, "", "must match line by line"),
        ({"a.txt": "a"}, "a.txt", "is no memory; give a folder"),
        ({}, "a.tmx", "is not a file"),
    ],
)
def test_bad_input_is_named(tmp_path, files, name, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files, name=name)


def test_units_keep_their_context(tmp_path):
    group = '<context-group><context context-type="{}">{}</context></context-group>'
    files = {
        "a.xlf": xliff("de", trans_unit("a", "A", more=group.format("x-gettext-msgctxt", "verb"))),
        "b.xlf": xliff("de", trans_unit("b", "B", more=group.format("linenumber", "7"))),
        "c.tmx": tmx("de", "c", "C", '<prop type="x-context">noun</prop>'),
        "d.tmx": tmx("de", "d", "D", '<prop type="x-Context">-12, 34</prop>'),
    }
    assert [unit.context for unit in read(tmp_path, files)] == ["verb", "", "noun", ""]


@pytest.mark.parametrize("kind", ["rule", "no rule", "gettext's XLIFF", "Xcode's XLIFF"])
def test_each_plural_form_has_its_own_translation(tmp_path, kind):
    forms = {"one": "%d файл", "few": "%d файла", "many": "%d файлов"}
    if "XLIFF" in kind:
        ids = [f"k[{n}]" if "gettext" in kind else f"k|==|plural.{c}" for n, c in enumerate(forms)]
        body = "".join(map(trans_unit, ["%d files"] * 3, forms.values(), ids))
        files = {"a.xlf": xliff("ru", f'<group restype="x-gettext-plurals">{body}</group>')}
    else:
        body = "".join(f'msgstr[{n}] "{text}"\n' for n, text in enumerate(forms.values()))
        header = f"Plural-Forms: {RUSSIAN}" * (kind == "rule")
        files = {"a.po": po("ru", f'msgid "%d file"\nmsgid_plural "%d files"\n{body}', header)}
    memory = read(tmp_path, files, "ru")
    found = [memory.exact("%d files", number=number) for number in (21, 22, 27, None)]
    assert found == [*forms.values(), forms["many"]]


def test_random_catalogues_come_back_whole(tmp_path):
    chance = random.Random(1)

    def text():
        return "x".join(chance.choices(['"', "\\", "é", "文", "%s", "#", "a b"], k=4))

    catalogue, expected = polib.POFile(), set()
    for source, context in {(text(), chance.choice(["", "k"])): 0 for _ in range(300)}:
        unit, state = (
            MemoryUnit(source, text(), context),
            chance.choice(["", "", "fuzzy", "obsolete"]),
        )
        made = polib.POEntry(msgid=source, msgstr=unit.target, msgctxt=context or None)
        made.fuzzy, made.obsolete = state == "fuzzy", state == "obsolete"
        catalogue.append(made)
        expected |= set() if state else {unit}
    assert set(read(tmp_path, {"a.po": str(catalogue)}, name="a.po")) == expected
