import json
import socket
from pathlib import Path

import pytest
from support import assert_fails, cli

import dragoman
from dragoman.workflows.review.annotations import annotation

SOURCES = ["The house is old.", "Take 50 mg a day.", "", "The dog is small."]
TEXTS = ["Das Haus ist alt.", "Nehmen Sie 500 mg am Tag.", "", "Der Hund ist klein."]
LANGUAGES = ["--from", "en", "--to", "de"]


@pytest.fixture
def files(tmp_path):
    for name, lines in (("a.en", SOURCES), ("a.de", TEXTS)):
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    return tmp_path / "a.en", tmp_path / "a.de"


@pytest.fixture
def offline(tmp_path):
    """The hub is a port of this machine that refuses, and nothing is installed or cached."""
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        folders = dict.fromkeys(("DRAGOMAN_HOME", "HF_HOME", "HF_HUB_CACHE"), str(tmp_path / "no"))
        yield {"HF_ENDPOINT": hub, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1", **folders}


def test_it_lists_what_needs_a_look_and_fails_only_if_strict(files, offline):
    result = cli("check", *files, *LANGUAGES, "--rules-only", **offline)
    place, *texts = result.stdout.splitlines()
    assert place.startswith(f"{files[1]}, line 2: ") and "500" in place
    assert texts == [f"  en: {SOURCES[1]}", f"  de: {TEXTS[1]}"]
    assert (result.returncode, result.stderr) == (0, "dragoman: 1 of 4 lines needs a look\n")
    assert cli("check", *files, *LANGUAGES, "--rules-only", "--strict").returncode == 1
    files[1].write_text(files[1].read_text().replace("500", "50"))
    result = cli("check", *files, *LANGUAGES, "--rules-only", "--strict")
    assert (result.returncode, result.stdout) == (0, "")


def test_json_has_a_record_for_each_line_as_python_has(files, random_encoder):
    records = list(map(json.loads, cli("check", *files, *LANGUAGES, "--json").stdout.splitlines()))
    assert [(each["line"], each["text"]) for each in records] == list(enumerate(TEXTS, 1))
    assert records[1]["review"] and records[1]["warnings"] and not records[2]["review"]
    how = {"source": "en", "target": "de", "threads": 1}
    alone = [dragoman.check(*pair, **how) for pair in zip(SOURCES, TEXTS, strict=True)]
    for results in (alone, dragoman.check(SOURCES, TEXTS, **how), dragoman.check(*files, **how)):
        assert [each.risk for each in results] == [each["risk"] for each in records]


def test_untranslated_entries_and_checks_that_did_not_run_are_named(tmp_path):
    (path := tmp_path / "a.po").write_text('msgid "5 dogs"\nmsgstr "6 alqu"\nmsgid "a"\nmsgstr ""')
    options = ["--to", "qu", "--rules-only", "--json", "--report", tmp_path / "r.html"]
    result = cli("check", path, *options)
    record = json.loads(result.stdout)
    assert record["review"] and "negation" in record["skipped"]
    for said in (result.stderr, (tmp_path / "r.html").read_text()):
        assert "did not run" in said and "negation" in said and "1 untranslated unit" in said


def test_bad_input_is_refused_in_one_line(files, tmp_path):
    (short := tmp_path / "short.csv").write_text("One.\n")
    for arguments, words in [
        ([files[0], short, *LANGUAGES], ["has 4 lines", "has 1"]),
        ([*files], ["--from and --to"]),
        ([files[0], tmp_path / "none", *LANGUAGES], ["cannot read"]),
        ([*files, *LANGUAGES, "--report", tmp_path / "r.txt"], [".html"]),
        ([short, short, *LANGUAGES, "--report", short], ["an input"]),
    ]:
        assert_fails(result := cli("check", *arguments, "--rules-only", "--json"), 2, *words)
        assert not result.stdout


def test_without_the_encoder_it_names_rules_only(files, toy, offline):
    for command in (["check", *files, *LANGUAGES], ["translate", "-m", toy, "--check", "Hi"]):
        assert_fails(cli(*command, **offline), 1, "encoder", "--rules-only")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((["a", "b"], ["c"]), "2 sources and 1 translations"),
        (("a", ["b"]), "two texts, two lists"),
        ((["a"],), "two texts, two lists"),
        ((["a"], [None]), "expected text"),
        ((Path("a.po"), Path("b.po")), "give it alone"),
    ],
)
def test_python_refuses_what_does_not_pair_up(arguments, message):
    with pytest.raises(dragoman.InputError, match=message):
        dragoman.check(*arguments, source="en", target="de", rules_only=True)


@pytest.mark.slow
def test_the_real_encoder_doubts_another_sentences_translation():
    texts = ["Das Museum öffnet am Morgen.", "Mein Bruder kocht gern Suppe."]
    right, wrong = dragoman.check(
        ["The museum opens in the morning."] * 2, texts, source="en", target="de"
    )
    assert (right.review, right.reason) == (False, "")
    assert wrong.review and "the meaning may differ" in wrong.reason


def test_a_file_with_several_languages_is_checked_in_each(tmp_path):
    (sheet := tmp_path / "a.csv").write_text(
        "key,en,de,fr\na,5 dogs,5 Hunde,6 chiens\nb,Cat,,Chat\n"
    )
    found = [(c.target_language, c.key, c.review) for c in dragoman.check(sheet, rules_only=True)]
    assert found == [("de", "a", False), ("fr", "a", True), ("fr", "b", False)]
    assert len(dragoman.check(sheet, target="de", rules_only=True)) == 1
    assert_fails(cli("check", sheet, "--to", "es", "--rules-only"), 2, "it has de, fr")
    sheet.write_text("name,price\ndog,5\n")
    assert_fails(cli("check", sheet, "--rules-only"), 2, "no column for each of two languages")


def test_doubted_words_keep_their_places_beside_a_mnemonic(tmp_path):
    (path := tmp_path / "a.po").write_text('msgid "&Take 50 mg"\nmsgstr "N&imm 500 mg"\n')
    [found] = dragoman.check(path, target="de", rules_only=True)
    assert (found.text, found.doubted_text) == ("N&imm 500 mg", ("500",))


def test_a_label_is_left_to_the_rules_and_its_record_says_so(files, random_encoder):
    files[0].write_text("Size\nThe house is old.\n")
    files[1].write_text("Größe\nDas Haus ist alt.\n")
    result = cli("check", *files, *LANGUAGES, "--json")
    label, sentence = map(json.loads, result.stdout.splitlines())
    assert (label["review"], label["skipped"], sentence["skipped"]) == (False, ["meaning"], [])
    assert "only the rules checked 1" in result.stderr


def test_users_text_cannot_start_one_of_githubs_commands(tmp_path):
    key, text = "a,b::c\n::error", "6 Hunde\r\n::add-mask::x ##[error]y 100%0A"
    (folder := tmp_path / "a,b").mkdir()
    (folder / "en.json").write_text(json.dumps({key: "5 dogs"}))
    (folder / "de.json").write_text(json.dumps({key: text}, indent=1))
    arguments = ["check", folder / "en.json", folder / "de.json", "--rules-only", "--github"]
    result = cli(*arguments, GITHUB_WORKSPACE=str(tmp_path))
    [line] = result.stdout.splitlines()
    _, command, message = line.split("::", 2)
    assert command == "error file=a%2Cb/de.json,line=2,title=a%2Cb%3A%3Ac%0A%3A%3Aerror"
    assert "%0A  de: 6 Hunde" in message and "100%250A" in message
    (folder / "de.json").write_text("{")
    result = cli(*arguments)
    assert (result.returncode, result.stderr) == (2, "") and result.stdout.startswith("::error::")


def test_a_doubt_is_a_warning_for_github():
    doubt = dragoman.Checked("a", "b", risk=0.9, review=True, file="a.docx", place="paragraph 2")
    assert annotation(doubt, "why") == "::warning file=a.docx,title=paragraph 2::why"
