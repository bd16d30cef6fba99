"""The collected files that translators get wrong, with the real model."""

import html
import io
import json
import re
import zipfile

import pytest
from support import shared

# In float32 too, t5-small says "Saatgut" for "seeds", which is as right.
SYNONYMS = {"Samen": "Saatgut"}


def fault(case, root, translator, output):
    folder, flags = shared(f"{root}/files"), dict(zip(*[iter(case["args"])] * 2, strict=True))
    files = {flag[2:]: folder / name for flag, name in flags.items() if flag != "--to"}
    translator.translate_file(folder / case["file"], output, **files)
    data = output.read_bytes()
    if case["file"].endswith(".docx"):
        data = zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml")
    text = data.decode()
    holds = all(each in text or SYNONYMS.get(each, each) in text for each in case["keeps"])
    return None if holds and not any(each in text for each in case["drops"]) else text


@pytest.mark.parametrize("root", ["cases", "cases/messages"])
def test_the_collected_files(root, t5, french, tmp_path):
    cases = list(map(json.loads, shared(f"{root}/files.jsonl").read_text().splitlines()))
    faults = [
        (case["file"], text)
        for case in cases
        if (text := fault(case, root, french if "fr" in case["args"] else t5, tmp_path / "out"))
    ]
    assert cases and not faults


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '["{n, plural, one {Read <b>#</b> book} other {Read <b># books</b>}}"]'),
        (
            "a.xml",
            '<resources><string name="a">{n, plural, one {Read <b>#</b> book} '
            "other {Read <b># books</b>}}</string></resources>",
        ),
    ],
)
def test_a_tag_in_a_plurals_branch_stays_in_it(french, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    french.translate_file(tmp_path / name, output := tmp_path / f"fr.{name}")
    branches = re.findall(r"\{([^{}]*)\}", output.read_text())
    assert len(branches) == 3
    assert all(re.fullmatch(r"\w+ <b>#(</b> livre| livres</b>)", each) for each in branches)


def test_a_style_sheet_stays_in_a_message_that_has_markup_too(french, tmp_path):
    style = "<style>body { margin: 0; } table { color: red; }</style>"
    string = f'<string name="a"><u><![CDATA[{style}The house is old.]]></u></string>'
    (tmp_path / "a.xml").write_text(f"<resources>{string}</resources>")
    french.translate_file(tmp_path / "a.xml", tmp_path / "fr.xml")
    assert style in html.unescape((tmp_path / "fr.xml").read_text())
    assert "maison" in (tmp_path / "fr.xml").read_text()
