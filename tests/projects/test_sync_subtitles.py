"""A cue whose translation is split stays one translation."""

import re

import pytest
from support.documents import translated
from support.projects import Folder, write
from support.subtitles import cues, subtitles

import dragoman
from dragoman.documents.subtitles.timeline import Timeline
from dragoman.projects import answering, config
from dragoman.projects.rows import Answer
from dragoman.projects.workspace import Workspace

LONG = "When the rain comes down all day and all night, we stay at home and wait for better times."
ONE, TWO = (
    "WHEN THE RAIN COMES DOWN\nALL DAY AND ALL NIGHT,",
    "WE STAY AT HOME AND WAIT FOR BETTER TIMES.",
)
BEFORE, AFTER = (1, 2, "Look out."), (40, 41, "Go home.")


@pytest.fixture(params=["srt", "vtt", "ass"])
def film(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    format = request.param
    folder = Folder(tmp_path, f"en.{format}", subtitles(format, BEFORE, (3, 11.9, LONG), AFTER))
    folder.format = format
    settings = f'languages = ["de"]\n[[files]]\nsource = "en.{format}"\nout = "{{lang}}.{format}"\n'
    write(tmp_path / "dragoman.toml", settings)
    folder.sync()
    return folder


def shown(film):
    """It also checks that the cues are numbered in order."""
    found = [(a, b, text.replace(r"\N", "\n")) for a, b, text in cues(film.format, film.text)]
    assert film.text == subtitles(film.format, *found)
    return found


def change(film, *new):
    write(film.source, subtitles(film.format, *new))
    return film.sync()


def states(film):
    return [row.state for row in film.rows()]


def test_sync_writes_what_translate_does(film):
    assert shown(film)[1:3] == [(3, 7.7, ONE), (7.7, 11.9, TWO)]
    assert film.text == translated(film.format, film.source.read_text())
    assert states(film) == ["draft"] * 3


def test_the_rules_judge_the_parts_together(film):
    first = "Wenn der Regen den ganzen Tag und die ganze Nacht fällt,"
    second = "bleiben wir zu Hause und warten auf bessere Zeiten."
    for ending, findings in ((second, 0), (second.replace("bessere", "25 bessere"), 1)):
        parts = (3, 7, first), (7, 11.9, ending)
        write(
            film.target, subtitles(film.format, (1, 2, "Pass auf."), *parts, (40, 41, "Geh heim."))
        )
        assert dragoman.status().files[0].findings == findings


@pytest.mark.parametrize("old", ["RAIN", "BETTER"])
def test_a_correction_in_one_part_is_approved_and_follows_new_times(film, old):
    film.correct(old, "Schnee")
    assert not film.sync().review
    assert states(film) == ["draft", "approved", "draft"]
    assert not change(film, (0, 1, "Hello."), BEFORE, (10, 27.8, LONG), AFTER).review
    one, two = ONE.replace(old, "Schnee"), TWO.replace(old, "Schnee")
    assert shown(film)[2:4] == [(10, 19.4, one), (19.4, 27.8, two)]
    assert (film.asked, states(film)[2]) == (["Hello."], "approved")


def test_a_new_source_replaces_both_parts_and_the_old_one_brings_them_back(film):
    film.correct("BETTER", "Besser")
    film.sync()
    corrected = film.text
    change(film, BEFORE, (3, 11.9, "We leave."), AFTER)
    assert shown(film) == [(1, 2, "LOOK OUT."), (3, 11.9, "WE LEAVE."), (40, 41, "GO HOME.")]
    change(film, BEFORE, (3, 11.9, LONG), AFTER)
    assert (film.text, film.asked, states(film)[1]) == (corrected, [], "approved")


def test_a_changed_draft_is_split_anew(film):
    change(film, BEFORE, (3, 11.9, LONG.replace("rain", "snow").replace("better", "warmer")), AFTER)
    texts = [ONE.replace("RAIN", "SNOW"), TWO.replace("BETTER", "WARMER")]
    assert [text for _, _, text in shown(film)[1:3]] == texts


def test_a_person_s_own_cut_stays(film):
    write(film.target, re.sub(r"07([.,])70", r"05\g<1>00", film.text))
    change(film, (3, 11.9, LONG), AFTER)
    assert shown(film)[:2] == [(3, 5, ONE), (5, 11.9, TWO)]
    change(film, (13, 21.9, LONG), AFTER)
    assert shown(film)[:2] == [(13, 15, ONE), (15, 21.9, TWO)]


def test_a_person_may_join_the_parts_and_leave_the_numbers(film):
    joined = subtitles(film.format, (1, 2, "LOOK OUT."), (3, 11.9, "Kurz."), (40, 41, "GO HOME."))
    write(film.target, joined.replace("\n3\n", "\n4\n"))
    film.sync()
    assert not change(film, (0, 1, "Hello."), BEFORE, (4, 12, LONG), AFTER).review
    assert shown(film)[2:] == [(4, 12, "Kurz."), (40, 41, "GO HOME.")]


def test_a_new_position_reaches_both_parts(film):
    old, new = (",Default,", ",Top,") if film.format == "ass" else ("900\n", "900 line:0\n")
    write(film.source, film.source.read_text().replace(old, new))
    film.sync()
    assert film.text == translated(film.format, film.source.read_text())


def test_split_cues_are_known_without_the_state(film):
    other = LONG.replace("rain", "snow")
    change(film, (3, 11.9, LONG), (11.9, 20.8, other), AFTER)
    film.lock.unlink()
    assert not film.sync().due
    assert states(film) == ["approved"] * 3
    change(film, (2, 10.9, LONG), (11.9, 20.8, "We leave."), AFTER)
    assert shown(film)[:3] == [(2, 6.7, ONE), (6.7, 10.9, TWO), (11.9, 20.8, "WE LEAVE.")]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Eins,\n\nzwei.", [(3, 7.7, "Eins,"), (7.7, 11.9, "zwei.")]),
        ("Kurz.", [(3, 11.9, "Kurz.")]),
    ],
)
def test_a_reviewer_edits_the_parts_without_their_times(film, typed, expected):
    row, [target] = film.rows()[1], Workspace(film.project).all_targets()
    assert [each.text.replace(r"\N", "\n") for each in row.fields] == [f"{ONE}\n\n{TWO}"]
    answering.save(film.project, target, row, Answer([typed]))
    assert (shown(film)[1:-1], states(film)[1]) == (expected, "approved")
    assert not film.sync().due
    change(film, BEFORE, (3, 11.9, "We leave."), AFTER)
    assert shown(film)[1:-1] == [(3, 11.9, "WE LEAVE.")]


def test_a_translator_gets_the_whole_sentence(film):
    dragoman.extract(xliff="work.xlf", unapproved=True)
    xliff = film.root / "work.xlf"
    pattern, new = f"<target[^>]*>{LONG.upper()}", LONG.upper().replace("RAIN", "Wind")
    text, count = re.subn(pattern, f'<target state="translated">{new}', xliff.read_text())
    write(xliff, text)
    assert (count, dragoman.merge(xliff).failures) == (1, [])
    assert shown(film)[1:3] == [(3, 7.7, ONE.replace("RAIN", "Wind")), (7.7, 11.9, TWO)]
    assert states(film)[1] == "approved" and not film.sync().due


def test_a_sentence_over_several_cues_may_be_split_in_each(tmp_path):
    first, second = LONG.removesuffix("."), f"and {LONG.lower()}"
    film = Folder(tmp_path, "en.srt", subtitles("srt", (1, 9, first), (9, 18, second)))
    film.format = "srt"
    film.sync()
    film.correct("BETTER", "bessere")
    change(film, (1, 9, first), (9, 20, second))
    assert (len(shown(film)), shown(film)[-1][1], film.asked) == (4, 20, [])
    assert "bessere" in film.text and states(film) == ["approved"]


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_removed_source_takes_only_an_untouched_draft_with_it(tmp_path, is_edited):
    for name in ("a", "b"):
        write(
            tmp_path / f"en/{name}.srt", subtitles("srt", (3, 11.9, LONG * (name == "a") or "Go"))
        )
    folder = Folder(tmp_path, "en", out="{lang}")
    folder.sync()
    path = tmp_path / "de/a.srt"
    write(path, path.read_text().replace("07,700", "05,000" if is_edited else "07,700"))
    (tmp_path / "en/a.srt").unlink()
    folder.attempt()
    assert path.exists() == is_edited


def test_records_that_have_the_cues_numbers_still_serve(tmp_path, monkeypatch):
    film = Folder(tmp_path, "en.srt", subtitles("srt", BEFORE, AFTER))
    film.format = "srt"
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(Timeline, "whole", lambda self, gap, text="": gap)
        film.sync()
    film.correct("02,000", "02,500")
    assert not change(film, BEFORE, (5, 6, "Hello."), (42, 43, "Go home.")).review
    assert shown(film) == [(1, 2.5, "LOOK OUT."), (5, 6, "HELLO."), (42, 43, "GO HOME.")]


def test_the_limits_go_by_file_and_by_language(tmp_path):
    files = '[[files]]\nsource = "{0}.srt"\nout = "{0}.{{lang}}.srt"\n'
    settings = 'languages = ["de", "fr"]\nline_length = { fr = 37 }\nreading_speed = 15\n'
    settings += files.format("a") + files.format("b") + "line_length = 30\nreading_speed.de = 9\n"
    for name in ("a.srt", "b.srt"):
        write(tmp_path / name, subtitles("srt", BEFORE))
    write(path := tmp_path / "dragoman.toml", settings)

    def limits(project):
        readings = [target.reading for target in Workspace(project).all_targets()]
        return [(each.line_length, each.reading_speed) for each in readings]

    assert limits(config.load(path)) == [(None, 15), (30, 9), (37, 15), (30, 15)]
    assert {length for length, _ in limits(config.load(path).with_limits(20, None))} == {20}
    for wrong, message in [("line_length = 0", "line_length"), ("bilingual = true", "--bilingual")]:
        write(path, f'languages = ["de"]\n{wrong}\n{files.format("a")}')
        with pytest.raises(dragoman.InputError, match=message):
            config.load(path)


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_captions_that_roll_up_keep_a_correction(tmp_path, format):
    def rolled(end):
        first = (0, 2, "One dog."), (2, 2.01, "One dog."), (2.01, 4, "One dog.\nTwo cats.")
        return subtitles(format, *first, (4, 4.01, "Two cats."), (4.01, end, f"Two cats.\n{LONG}"))

    film = Folder(tmp_path, f"en.{format}", rolled(9))
    film.sync()
    film.correct("CATS", "Katzen")
    write(film.source, rolled(12))
    assert not film.sync().review
    found = cues(format, film.text)
    assert [text for _, _, text in found] == ["ONE DOG.", "", "TWO Katzen.", "", ONE, TWO]
    assert found[-1][1] == 12


@pytest.mark.parametrize("deleted", [slice(0, 1), slice(1, 3), slice(3, 4)])
def test_what_a_person_deletes_is_drafted_again(film, deleted):
    before, left = film.text, shown(film)
    del left[deleted]
    write(film.target, subtitles(film.format, *left))
    assert not film.sync().review
    assert (film.text, len(film.asked)) == (before, 1)


def test_a_cue_that_a_person_adds_stays_and_is_counted(film):
    write(film.target, subtitles(film.format, *shown(film)[:3], (20, 21, "Gruß."), shown(film)[3]))
    film.sync()
    change(film, (3, 11.9, LONG), (42, 43, "Go home."))
    assert shown(film) == [(3, 7.7, ONE), (7.7, 11.9, TWO), (20, 21, "Gruß."), (42, 43, "GO HOME.")]


def test_a_split_cue_goes_with_its_source(film):
    change(film, BEFORE, AFTER)
    assert shown(film) == [(1, 2, "LOOK OUT."), (40, 41, "GO HOME.")]


def test_a_moved_cut_outlasts_redo_and_a_change_of_punctuation(film):
    film.sync(redo=True)
    assert LONG in film.asked
    write(film.target, re.sub(r"07([.,])70", r"05\g<1>00", film.text))
    film.sync(redo=True)
    assert shown(film)[1:3] == [(3, 5, ONE), (5, 11.9, TWO)]
    film.correct("RAIN", "Regen")
    film.sync()
    corrected = film.text
    change(film, BEFORE, (3, 11.9, LONG.replace(".", "!")), AFTER)
    assert (film.text, film.asked, states(film)[1]) == (corrected, [], "stale")


@pytest.mark.parametrize("word", ["SMALL", "OLD"])
def test_a_correction_of_one_cue_approves_all_of_its_sentence(film, word):
    first, second = (3, 5, "The model is very small,"), (5, 7, "but the house is old.")
    change(film, first, second)
    film.correct(word, "Hand")
    corrected = film.text
    film.sync(redo=True)
    assert (film.text, states(film)) == (corrected, ["approved"])
    [listed] = change(film, (3, 5, "The tool is very small,"), second).review
    assert states(film) == ["stale"] and "it replaces" in listed.reason and "Hand" in listed.reason
