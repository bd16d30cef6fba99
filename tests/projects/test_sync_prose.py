import json
import random

import docx
import pytest
from support import office, pdf
from support.projects import Folder, write


def joined(pattern, head="", tail=""):
    return lambda texts: head + "\n".join(pattern.format(text) for text in texts) + tail


def timed(head, mark):
    def cue(number, text):
        second = sum(text.encode()[:3]) % 50  # A text has its time, wherever it stands.
        return f"{number}\n00:00:{second:02}{mark}000 --> 00:00:{second + 5:02}{mark}000\n{text}\n"

    return lambda texts: head + "\n".join(cue(*each) for each in enumerate(texts, 1))


def notebook(texts):
    cell = {"cell_type": "markdown", "metadata": {}, "source": "\n\n".join(texts)}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4}, indent=1)


def word(texts):
    document = docx.Document()
    for text in texts:
        document.add_paragraph(text)
    return office.saved(document)


def slides(texts):
    import pptx

    deck = pptx.Presentation()
    for text in texts:
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = text
    return office.saved(deck)


def sheet(texts):
    import openpyxl

    book = openpyxl.Workbook()
    for text in texts:
        book.active.append([text])
    return office.saved(book)


def book(texts):
    page = joined(
        "<p>{}</p>", '<html xmlns="http://www.w3.org/1999/xhtml"><body>', "</body></html>"
    )
    return office.zipped(
        {
            "mimetype": b"application/epub+zip",
            "META-INF/container.xml": b'<container><rootfiles><rootfile full-path="b.opf"/>'
            b"</rootfiles></container>",
            "b.opf": b'<package><metadata/><manifest><item id="a" href="a.xhtml" media-type='
            b'"application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
            "a.xhtml": page(texts).encode(),
        }
    )


FORMATS = {
    "md": joined("{}\n"),
    "mdx": joined("- {}"),
    "rst": joined("{}\n"),
    "txt": joined("{}\n"),
    "html": joined("<p>{}</p>", '<html lang="en"><body>\n', "</body></html>"),
    "srt": timed("", ","),
    "vtt": timed("WEBVTT\n\n", "."),
    "ass": joined(
        "Dialogue: 0,0:00:01.00,0:00:09.00,Default,,0,0,0,,{}",
        "[Script Info]\n\n[Events]\n"
        "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n",
    ),
    "ipynb": notebook,
    "docx": word,
    "pptx": slides,
    "xlsx": sheet,
    "odt": lambda texts: office.open_document("text", joined("<text:p>{}</text:p>")(texts)),
    "epub": book,
}
FIRST = ["Open the file.", "Save all changes.", "Leave now.", "Thank you."]


def contents(folder):
    data = folder.target.read_bytes()
    return b"".join(office.members(data).values()) if data[:2] == b"PK" else data


def correct(folder, old, new):
    data = folder.target.read_bytes()
    if data[:2] != b"PK":
        return folder.correct(old, new)
    assert old.encode() in contents(folder)
    parts = {
        n: part.replace(old.encode(), new.encode()) for n, part in office.members(data).items()
    }
    write(folder.target, office.zipped(parts))


def page(root, text, suffix="md"):
    folder = Folder(root, f"en.{suffix}", text)
    folder.sync()
    return folder


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_page_s_life(tmp_path, suffix):
    folder = page(tmp_path, FORMATS[suffix](FIRST), suffix)
    correct(folder, "OPEN THE FILE", "Datei auf")
    correct(folder, "SAVE ALL CHANGES", "Alles sichern")
    assert not folder.attempt(check=True).due
    assert not folder.sync().due

    second = ["Get help.", "Save all your changes.", "Thank you.", "Open the file."]
    write(folder.source, FORMATS[suffix](second))
    assert folder.attempt(check=True).due
    [review] = folder.sync().review
    assert folder.asked == second[:2]
    found = contents(folder)
    assert all(t in found for t in (b"GET HELP", b"YOUR CHANGES", b"THANK YOU", b"Datei auf"))
    assert b"LEAVE" not in found
    assert "Alles sichern" in review.reason
    assert ("Save all changes.", "Alles sichern.") in [pair[:2] for pair in folder.pairs]

    folder.lock.unlink()
    assert not folder.sync().due
    assert contents(folder) == found


GUIDE = """# Getting started

Read [the guide](guide.md) *first*.

```sh
make  # builds it
```

Then run it.

## More help

Ask us.
"""


def test_a_correction_keeps_its_bytes_and_its_own_markup(tmp_path):
    folder = page(tmp_path, GUIDE)
    own = "Lies __zuerst__\n[den Text](de/guide.md)&nbsp;und `mehr`."
    folder.correct("READ [THE GUIDE](guide.md) *FIRST*.", own)
    folder.correct("GETTING STARTED", "Erste Schritte")
    before = folder.text
    folder.edit("Ask us.", "Ask them.")
    folder.edit("make ", "make all ")
    folder.sync()
    assert folder.text == before.replace("ASK US", "ASK THEM").replace("make ", "make all ")


def test_a_new_address_reaches_a_corrected_paragraph(tmp_path):
    folder = page(tmp_path, GUIDE)
    folder.correct("READ [THE GUIDE](guide.md) *FIRST*.", "Lies *erst* [dies](guide.md).")
    folder.sync()
    folder.edit("guide.md", "manual.md")
    assert len(folder.sync().review) == 1
    assert "Lies *erst* [dies](manual.md)." in folder.text


def test_a_person_s_note_and_code_survive(tmp_path):
    folder = page(tmp_path, GUIDE)
    folder.correct("# builds it", "# baut es")
    folder.correct("ASK US.\n", "ASK US.\n\n> Von Jürgen übersetzt.\n")
    before = folder.text
    folder.edit("Then run it.", "Then run it twice.\n\nIt is done.")
    folder.sync()
    assert folder.text == before.replace("RUN IT.", "RUN IT TWICE.\n\nIT IS DONE.")
    folder.edit("make ", "make all ")
    folder.edit("Ask us.", "Ask them.")
    before = folder.text
    conflict = next(each for each in folder.sync().review if "compare the two" in each.reason)
    assert (conflict.text, conflict.state) == ("THEN RUN IT TWICE.", "stale")
    assert folder.text == before.replace("ASK US", "ASK THEM")


@pytest.mark.parametrize(
    "own",
    ["Datei auf, und sichern.\n", "Datei.\n\nAuf.\n\nUnd sichern.\n"],
    ids=["joined", "split"],
)
def test_regrouped_paragraphs_are_a_block_that_only_a_person_changes(tmp_path, own):
    folder = page(tmp_path, FORMATS["md"](FIRST))
    folder.correct("OPEN THE FILE.\n\nSAVE ALL CHANGES.\n", own)
    folder.edit("Thank you", "Thanks")
    folder.sync()
    assert folder.text == f"{own}\nLEAVE NOW.\n\nTHANKS.\n"
    folder.edit("all changes", "all your changes")
    folder.edit("Leave now", "Leave soon")
    block, _ = folder.sync().review[:2]
    assert (block.place, block.state) == ("line 1", "stale")
    assert folder.text == f"{own}\nLEAVE SOON.\n\nTHANKS.\n"
    folder.edit("all your changes", "all changes")
    assert "line 1" not in [each.place for each in folder.sync().review]
    folder.edit("all changes", "all your changes")
    folder.correct(own + "\n", "")
    folder.sync()
    assert folder.text.startswith("OPEN THE FILE.\n\nSAVE ALL YOUR CHANGES.\n\nLEAVE")


def test_a_paragraph_added_to_both_is_not_translated_again(tmp_path):
    folder = page(tmp_path, GUIDE)
    folder.edit("Then run it.", "Then run it.\n\n- It is done.")
    folder.correct("THEN RUN IT.", "THEN RUN IT.\n\n- Fertig.")
    before = folder.text
    assert [each.text for each in folder.sync().review] == ["Fertig."]
    assert folder.text == before


def test_a_paragraph_that_a_person_moved_stays_there(tmp_path):
    folder = page(tmp_path, FORMATS["md"]([*FIRST, "The end."]))
    moved = [text.upper() for text in (*FIRST[1:], FIRST[0], "The end.")]
    write(folder.target, FORMATS["md"](moved))
    folder.edit("The end.", "The very end.")
    folder.sync()
    assert folder.text == FORMATS["md"]([*moved[:-1], "THE VERY END."])


def test_adoption_goes_by_structure_and_never_guesses(tmp_path):
    folder = Folder(tmp_path, "en.md", GUIDE)
    theirs = "# Start\n\nLies das.\n\n```sh\nmake  # builds it\n```\n\nDann los.\n"
    write(folder.target, theirs)
    folder.sync()
    assert folder.asked == ["More help", "Ask us."]
    assert all(line in folder.text for line in theirs.splitlines())
    folder.lock.unlink()
    folder.edit("Then run it.", "Wait a day.\n\nThen run it.")
    before = folder.text
    folder.sync()
    assert (folder.asked, folder.text) == ([], before)


def test_a_title_s_underline_and_a_table_s_other_cells_follow(tmp_path):
    table = "+----------+----------+\n| Red wine | Old beer |\n+----------+----------+\n"
    folder = page(tmp_path, f"Drinks\n======\n\n{table}\nSee `Drinks`_.\n", "rst")
    folder.correct("RED WINE", "Rotwein ")
    folder.sync()
    folder.edit("Old beer", "New beer")
    folder.edit("Drinks\n======", "Drinks\n^^^^^^")
    folder.sync()
    assert folder.asked == ["New beer"]
    assert "DRINKS\n^^^^^^" in folder.text
    assert "| Rotwein  | NEW BEER |" in folder.text


def test_subtitles_keep_a_person_s_cues_and_follow_new_times(tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:03,000\nWe walked for days\n\n"
    cues += "2\n00:00:03,000 --> 00:00:05,000\nand found nothing.\n\n"
    folder = page(tmp_path, cues + "3\n00:00:08,000 --> 00:00:09,000\nGo home.\n", "srt")
    folder.correct("WE WALKED FOR DAYS", "Wir liefen.\nTagelang.")
    folder.edit("05,000", "06,000")
    folder.edit("Go home", "Go away")
    folder.sync()
    assert folder.asked == ["Go away."]
    assert "Wir liefen.\nTagelang.\n\n2\n00:00:03,000 --> 00:00:06,000\nAND FOUND" in folder.text


def test_a_word_file_keeps_a_person_s_formats_and_is_saved_first(tmp_path):
    folder = page(tmp_path, word(FIRST), "docx")
    document = docx.Document(folder.target)
    document.paragraphs[0].text = "Datei "
    document.paragraphs[0].add_run("auf").bold = True
    write(folder.target, theirs := office.saved(document))
    write(folder.source, word([*FIRST, "The end."]))
    [warning] = folder.sync().warnings
    runs = docx.Document(folder.target).paragraphs[0].runs
    assert [(run.text, run.bold) for run in runs] == [("Datei ", None), ("auf", True)]
    [backup] = tmp_path.glob("*.bak")
    assert backup.read_bytes() == theirs
    assert backup.name in warning


def test_a_pdf_is_made_anew_when_its_source_changes(tmp_path):
    folder = page(tmp_path, pdf.build(pdf.line("Open the file")), "pdf")
    write(folder.source, pdf.build(pdf.line("Close the file")))
    assert not folder.sync().warnings
    assert "CLOSE THE FILE" in str(pdf.extracted(folder.target.read_bytes()))


@pytest.mark.parametrize("seed", range(12))
def test_random_edits_lose_no_correction(tmp_path, seed):
    rng, suffix = random.Random(seed), ["md", "html", "txt", "rst"][seed % 4]
    names = (
        f"{a}{b}{a}{c} {c}{b}{b}{a}." for a, b, c in iter(lambda: rng.sample("ghknprstw", 3), 0)
    )
    texts = list({next(names): None for _ in range(6)})
    folder, corrected = page(tmp_path, FORMATS[suffix](texts), suffix), {}
    for _ in range(5):
        if (text := rng.choice(texts)) not in corrected:
            corrected[text] = f"Von Hand {text}"
            folder.correct(text.upper(), corrected[text])
        folder.sync()
        corrected.pop(texts.pop(rng.randrange(len(texts))), None)
        texts.insert(rng.randrange(len(texts)), texts.pop())
        texts.insert(rng.randrange(len(texts)), next(n for n in names if n not in texts))
        write(folder.source, FORMATS[suffix](texts))
        folder.sync()
        expected = FORMATS[suffix]([corrected.get(text, text.upper()) for text in texts])
        assert folder.text == expected.replace('"en"', '"de"')


LONG = [f"This is sentence number {n}, which is long enough to be measured well." for n in range(4)]


def adopted(root, source, translation, suffix="md"):
    folder = Folder(root, f"en.{suffix}", source)
    write(folder.target, translation)
    folder.sync()
    return folder


def test_an_added_paragraph_makes_a_block_and_the_rest_of_the_page_follows(tmp_path):
    theirs = "# Regeln\n\nSei nett.\n\nAnm.: Auch im Chat.\n\n# Hilfe\n\nSchreib uns.\n"
    folder = adopted(tmp_path, "# Rules\n\nBe kind.\n\n# Help\n\nWrite to us.\n", theirs)
    assert (folder.text, folder.states()) == (theirs, {"approved"})
    folder.edit("Be kind.", "Be kind to all.")
    folder.edit("Write to us.", "Call us.")
    folder.sync()
    assert folder.text == theirs.replace("Schreib uns.", "CALL US.")
    assert [row.state for row in folder.rows()] == ["approved", "stale", "approved", "stale"]


def test_a_block_goes_with_its_source_and_comes_back(tmp_path):
    source = "# One\n\nFirst half.\n\nSecond half.\n\n# Two\n\nThe end.\n"
    theirs = "# Eins\n\nBeide Hälften.\n\n# Zwei\n\nEnde.\n"
    folder = adopted(tmp_path, source, theirs)
    folder.edit("First half.\n\nSecond half.\n\n", "")
    folder.sync()
    assert folder.text == theirs.replace("Beide Hälften.\n\n", "")
    write(folder.source, source)
    folder.sync()
    assert (folder.text, folder.asked) == (theirs, [])


def test_lengths_tell_a_joined_paragraph_from_a_missing_one(tmp_path):
    extra = "And another sentence follows it, with no number in it at all."
    source = FORMATS["md"]([LONG[0], extra, *LONG[1:]])
    theirs = [
        f"Dies ist der Satz Nummer {n}, der lang genug ist, um gemessen zu werden."
        for n in range(4)
    ]
    assert adopted(tmp_path / "a", source, FORMATS["md"](theirs)).asked == [extra]
    theirs[0] += " Und ihm folgt ein weiterer Satz, in dem gar keine Zahl steht."
    assert adopted(tmp_path / "b", source, FORMATS["md"](theirs)).asked == []


def test_a_new_section_leaves_a_translator_s_anchors_code_and_spacing(tmp_path):
    source = "# Start {#start}\n\nRun:\n\n```\nmake # build\n```\n\n## End {#end}\n"
    theirs = "# Los {#start}\n\nStarte:  \n\n```\nmake # bauen\n```\n\n##  Ende {#end}\n"
    folder = adopted(tmp_path, source, theirs)
    folder.edit("## End", "## More {#more}\n\nWait.\n\n## End")
    folder.sync()
    assert folder.text == theirs.replace("##  Ende", "## MORE {#more}\n\nWAIT.\n\n##  Ende")


CARD = '## {0}\n\n```js\n// {1}\nrun({2})\n```\n\n<Card\n  title="{0}"\n  href="{3}/{2}"\n/>\n\n'


def test_a_translator_s_code_goes_and_comes_back_with_its_section(tmp_path):
    source = [CARD.format(name, "A note", n, "") for n, name in enumerate(("One", "Two", "Three"))]
    theirs = [
        CARD.format(name, "Notiz", n, "/de") for n, name in enumerate(("Eins", "Zwei", "Drei"))
    ]
    folder = adopted(tmp_path, "".join(source), "".join(theirs), "mdx")
    folder.edit(source[1], "")
    folder.sync()
    assert folder.text == theirs[0] + theirs[2]
    write(folder.source, "".join(source))
    folder.sync()
    assert folder.text.replace('<a id="two"></a>', "") == "".join(theirs)
    assert folder.states() == {"approved"}


def test_changes_to_different_lines_of_code_are_merged(tmp_path):
    code = "Run:\n\n```sh\n# Build it\nmake\n```\n"
    folder = adopted(tmp_path, code, code.replace("Run", "Los").replace("Build it", "Bauen"))
    folder.edit("make", "make all")
    assert not folder.sync().review
    assert folder.text == "Los:\n\n```sh\n# Bauen\nmake all\n```\n"


@pytest.mark.parametrize(
    ("theirs", "is_listed"),
    [
        ("Nimm mtr, um Fehler im Netz zu finden.", True),
        ("Nimm mtr, um Fehler im Netz zu finden, und ping, um die Leitung zu prüfen.", False),
        ("mtr で障害を探し、ping で回線を調べます。", False),
    ],
)
def test_a_paragraph_that_was_never_translated_is_not_taken_for_joined(tmp_path, theirs, is_listed):
    source = "# Tools\n\nUse mtr to find network faults.\n\nUse ping to test the line.\n"
    folder = Folder(tmp_path, "en.md", source)
    write(folder.target, f"# Werkzeuge\n\n{theirs}\n")
    assert bool(folder.sync().review) == is_listed and theirs in folder.text


def test_a_paragraph_that_is_copied_along_with_its_source_is_drafted(tmp_path):
    project = Folder(tmp_path, "en.md", "The door is open.\n")
    project.sync()
    project.edit("open.\n", "open.\n\nThe gate is shut.\n")
    project.correct("OPEN.\n", "OPEN.\n\nThe gate is shut.\n")
    project.sync()
    assert project.text == "THE DOOR IS OPEN.\n\nTHE GATE IS SHUT.\n"
    assert project.states() == {"draft"}
