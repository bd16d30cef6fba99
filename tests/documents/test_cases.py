"""The collected files that translators get wrong, with the real model."""

import io
import json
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
