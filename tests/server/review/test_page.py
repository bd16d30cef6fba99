"""The review page, in a real browser."""

import json
from dataclasses import replace

import docx
import pytest
from playwright.sync_api import expect
from support.axe import serious_violations
from support.catalogues import FORMATS
from support.projects import Folder, write
from support.review import PAIRS, box, drafted, enter, retype, reviewing, settled
from support.web import hold, until

from dragoman.projects.workspace import write_lock

PLURAL = (
    '<resources><!-- Under the picture --><plurals name="cats"><item quantity="one">%d cat</item>'
    '<item quantity="other">%d cats</item></plurals></resources>'
)


@pytest.fixture
def folder(tmp_path):
    return drafted(tmp_path)


@pytest.fixture
def review(page, serve):
    yield lambda folder: enter(page, serve(folder))
    page.close()  # A server waits for its clients before it ends.


def texts(folder):
    return list(json.loads(folder.text).values())


def states(folder):
    return [row.state for row in folder.rows()]


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def is_at(page, key):
    expect(page.locator("#key")).to_have_text(key)


def saves(page, text, then):
    retype(page, text)
    press(page, "Enter")
    is_at(page, then)
    settled(page)


def reacts(page):
    """A key that comes sooner after Enter counts as typed ahead."""
    page.wait_for_timeout(300)


def test_enter_saves_and_goes_on_and_undo_goes_back(review, folder):
    page, before = review(folder), folder.snapshot()
    retype(page, "Datei")
    press(page, "Shift+Enter")
    page.keyboard.type("auf")
    press(page, "Enter", "Enter", "Alt+ArrowDown")
    is_at(page, "quit")
    settled(page)
    assert texts(folder) == ["Datei\nauf", "SAVE THE FILE", "IT HAS 3 DOORS", "LEAVE NOW"]
    assert states(folder) == ["approved", "approved", "draft", "draft"]
    expect(page.locator("#approved")).to_have_text("2 of 4 approved")
    page.reload()
    is_at(page, "quit")
    press(page, "Alt+z", "Alt+z")
    is_at(page, "open")
    expect(page.locator("#cause")).to_contain_text("undone")
    assert folder.snapshot() == before
    expect(box(page)).to_have_value("Datei\nauf")
    expect(page.locator("#unsaved")).to_be_hidden()
    press(page, "Alt+r")
    expect(box(page)).to_have_value("OPEN THE FILE")


def test_keys_typed_ahead_of_a_silent_server_reach_their_own_rows(review, folder):
    page = review(folder)
    hold(page, "**/api/check")
    held = hold(page, "**/api/save")
    for text in ("Datei auf", "Datei sichern", "Es hat 4 Türen", "Geh jetzt"):
        retype(page, text)
        press(page, "Enter")
    expect(page.locator("#end")).to_be_visible()
    for count in range(4):
        until(page, lambda: len(held) > count)  # noqa: B023
        held[count].continue_()
    settled(page)
    assert texts(folder) == ["Datei auf", "Datei sichern", "IT HAS 3 DOORS", "Geh jetzt"]
    expect(page.locator("#unsaved li")).to_contain_text(["Es hat 4 Türen"])
    expect(page.locator("#unsaved .cause").first).to_contain_text("4")
    press(page, "Alt+n")
    expect(page.locator("#findings")).to_contain_text("4")
    press(page, "Enter")
    until(page, lambda: len(held) > 4)
    held[4].continue_()
    settled(page)
    assert texts(folder)[2] == "Es hat 4 Türen"


def test_a_row_can_be_edited_and_undone_while_its_save_is_waiting(review, folder):
    page = review(folder)
    with write_lock(folder.project):
        retype(page, "Datei auf")
        press(page, "Enter", "Alt+ArrowUp")
        expect(page.locator("#status")).to_contain_text("such as a sync")
        expect(box(page)).to_have_value("Datei auf")
        retype(page, "Datei öffnen")
        press(page, "Enter", "Enter", "Alt+z")
    expect(page.locator("#status")).to_contain_text("Saved:")
    assert (texts(folder)[0], states(folder)[1]) == ("Datei öffnen", "draft")
    expect(page.locator("#badge")).to_have_text("draft")
    expect(page.locator("#unsaved")).to_be_hidden()


def test_findings_show_as_one_types_and_a_second_enter_dismisses_them(review, folder):
    page = review(folder)
    press(page, "Alt+ArrowDown", "Alt+ArrowDown")
    retype(page, "Es hat 5 Türen")
    expect(page.locator("#findings")).to_contain_text("5")
    press(page, "Enter")
    expect(page.locator("#cause")).to_contain_text("Enter again")
    reacts(page)
    retype(page, "Es hat 4 Türen")
    expect(page.locator("#findings")).to_contain_text("4")
    page.keyboard.down("Enter")
    page.keyboard.down("Enter")  # The key is held, and repeats.
    page.keyboard.up("Enter")
    expect(page.locator("#cause")).to_contain_text("Enter again")
    is_at(page, "doors")
    press(page, "Enter")
    is_at(page, "quit")
    settled(page)
    assert texts(folder)[2] == "Es hat 4 Türen" and folder.rows()[2].is_dismissed


def test_keys_typed_ahead_do_not_land_in_a_row_that_findings_hold_up(review, folder):
    page = review(folder)
    retype(page, "7 Dateien")
    expect(page.locator("#findings")).to_contain_text("7")
    keys, now = page.context.new_cdp_session(page), page.evaluate("Date.now() / 1000")
    for key, text, later in (("Enter", "\r", 0), ("!", "!", 0.08)):
        event = {"type": "keyDown", "key": key, "text": text, "timestamp": now + later}
        keys.send("Input.dispatchKeyEvent", event)
    expect(box(page)).to_have_value("SAVE THE FILE!")
    expect(page.locator("#unsaved .text")).to_have_text("7 Dateien")
    assert texts(folder)[0] == "OPEN THE FILE"


def test_an_input_method_s_enter_does_not_save(review, folder):
    page = review(folder)
    keys = page.context.new_cdp_session(page)
    press(page, "Control+a")
    keys.send("Input.imeSetComposition", {"text": "ひらく", "selectionStart": 3, "selectionEnd": 3})
    keys.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    keys.send("Input.insertText", {"text": "開く"})
    safaris = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    keys.send("Input.dispatchKeyEvent", safaris)
    page.wait_for_timeout(600)
    expect(box(page)).to_have_value("開く")
    expect(page.locator("#badge")).to_have_text("unsaved")
    expect(page.locator("#cause")).to_be_empty()


def test_unsaved_text_survives_moves_a_reload_and_a_failed_save(review, folder):
    page = review(folder)
    retype(page, "Halb fertig")
    press(page, "Alt+ArrowDown")
    folder.target.chmod(0o444)
    saves(page, "Datei sichern", then="doors")
    page.keyboard.type("?")
    page.reload()
    expect(box(page)).to_have_value("IT HAS 3 DOORS?")
    expect(page.locator("#unsaved .text")).to_have_text(["Datei sichern", "Halb fertig"])
    expect(page.locator("#unsaved .cause")).to_contain_text("de.json is read-only")
    folder.target.chmod(0o644)
    press(page, "Alt+ArrowUp", "Enter")
    is_at(page, "doors")
    settled(page)
    assert texts(folder)[:2] == ["OPEN THE FILE", "Datei sichern"]
    expect(page.locator("#unsaved .text")).to_have_text(["Halb fertig"])
    assert "token" not in page.url


def test_a_conflict_shows_both_texts_and_writes_over_neither(review, folder):
    page = review(folder)
    page.route("**/api/overview", lambda route: route.fulfill(body="null"))
    folder.correct("OPEN THE FILE", "Im Editor")
    folder.correct("SAVE THE FILE", "Auch im Editor")
    saves(page, "Im Browser", then="save")
    press(page, "Enter")
    expect(page.locator("#unsaved .text")).to_have_text(
        ["Auch im Editor", "Im Browser", "Im Editor"]
    )
    assert texts(folder)[:2] == ["Im Editor", "Auch im Editor"]
    press(page, "Alt+n")
    expect(page.locator("#others")).to_contain_text("Im Editor")
    expect(page.locator("#cause")).to_contain_text("changed on disk")
    press(page, "Enter")
    is_at(page, "save")
    settled(page)
    assert texts(folder)[:2] == ["Im Browser", "Auch im Editor"]


def test_the_list_follows_the_disk_but_the_row_in_hand_stays(review, folder):
    page = review(folder)
    page.keyboard.type("!")
    write(folder.source, FORMATS["json"]([*PAIRS, ("new", "Brand new")]))
    folder.correct("OPEN THE FILE", "Im Editor")
    folder.sync()
    expect(page.locator("#rows")).to_contain_text("BRAND NEW")
    expect(box(page)).to_have_value("OPEN THE FILE!")
    press(page, "Enter")
    expect(page.locator("#unsaved")).to_contain_text("changed on disk")
    assert texts(folder)[0] == "Im Editor"


def test_keys_take_a_near_match_the_source_and_the_earlier_translation(review, folder):
    folder.correct("OPEN THE FILE", "Öffne die Datei")
    folder.correct("SAVE THE FILE", "Sichere die Datei")
    folder.sync()
    folder.edit("Save the file", "Store the file")
    folder.sync()
    folder.project = replace(folder.project, glossary={"": {"file": "Datei"}})
    page = review(folder)
    expect(page.locator("#badge")).to_have_text("stale")
    expect(page.locator("#terms .text")).to_have_text(["file", "Datei"])
    expect(page.locator("#neighbours")).to_contain_text("It has 3 doors")
    expect(page.locator("#others")).to_contain_text("Sichere die Datei")
    for key, text in (
        ("Alt+1", "Öffne die Datei"),
        ("Alt+0", "Sichere die Datei"),
        ("Alt+c", "Store the file"),
        ("Control+z", "Sichere die Datei"),
    ):
        press(page, key)
        expect(box(page)).to_have_value(text)


def test_each_plural_form_has_a_box_and_none_may_be_empty(review, tmp_path):
    folder = Folder(tmp_path, "en.xml", PLURAL)
    page = review(folder)
    expect(page.locator("#note")).to_have_text("Under the picture")
    page.keyboard.type("%d Katze\n")
    expect(page.locator("#cause")).to_contain_text("empty")
    page.keyboard.type("%d Katzen\n")
    expect(page.locator("#status")).to_contain_text("Saved:")
    assert [field.text for field in folder.rows()[0].fields] == ["%d Katze", "%d Katzen"]


def test_filters_search_and_languages_that_run_from_the_right(review, tmp_path):
    page = review(drafted(tmp_path, languages=("pt_BR", "ar")))
    expect(box(page)).to_have_attribute("lang", "pt-BR")
    page.select_option("#language", "ar")
    expect(page.locator("#position")).to_have_text("1 of 4")
    press(page, "Alt+s")
    page.keyboard.type("leave\n")
    is_at(page, "quit")
    expect(box(page)).to_be_focused()
    page.reload()
    expect(page.locator("#position")).to_have_text("1 of 1")
    expect(box(page)).to_have_attribute("lang", "ar")
    expect(box(page)).to_have_css("direction", "rtl")
    expect(page.locator("#fields .source")).to_have_css("direction", "ltr")
    page.select_option("#state", "approved")
    expect(page.locator("#end")).to_contain_text("No row")


def test_a_slow_filter_takes_the_old_row_away_and_keeps_its_text(review, folder):
    page = review(folder)
    retype(page, "Datei auf")
    held = hold(page, "**/api/rows")
    page.select_option("#state", "all")
    expect(page.locator("#end")).to_contain_text("Loading")
    expect(page.locator("#unsaved .text")).to_have_text("Datei auf")
    held[0].continue_()
    expect(box(page)).to_have_value("Datei auf")


def test_a_long_list_is_loaded_as_one_goes(review, tmp_path):
    page = review(drafted(tmp_path, [(f"k{n}", f"Text {n}") for n in range(260)]))
    for first in (50, 100, 150, 200):
        page.get_by_role("button", name="later rows").click()
        is_at(page, f"k{first}")
        expect(page.locator("#rows .top")).to_have_count(50)
    page.reload()
    for last in (199, 149, 99, 49):
        page.get_by_role("button", name="earlier rows").click()
        is_at(page, f"k{last}")
    expect(page.locator("#position")).to_have_text("50 of 260")


def test_a_text_that_cannot_be_edited_here_can_be_approved(review, tmp_path):
    document = docx.Document()
    document.add_paragraph("Open the ").add_run("file").bold = True
    document.save(tmp_path / "en.docx")
    (folder := Folder(tmp_path, "en.docx")).sync()
    page, before = review(folder), folder.target.read_bytes()
    expect(page.locator("#others")).to_contain_text("cannot be edited here")
    page.keyboard.type("x\n")
    expect(page.locator("#status")).to_contain_text("Saved:")
    assert (states(folder), folder.target.read_bytes()) == (["approved"], before)


def test_a_link_in_another_site_s_page_opens_it_and_a_reload_keeps_it(page, serve, folder):
    write(link := folder.root / "terminal.html", f'<a href="{serve(folder)}">Review</a>')
    page.goto(link.as_uri())
    page.click("a")
    is_at(page, "open")
    page.reload()
    is_at(page, "open")


def test_users_text_stays_text(review, tmp_path):
    markup = "<img src=x onerror=alert(1)> Look </textarea><b>here</b>"
    folder = drafted(tmp_path, [("<i>a</i>", markup), ("b", f"{markup} too"), ("c", markup)])
    page = review(folder)
    press(page, "Enter")
    expect(page.locator("#matches")).to_contain_text(markup)
    page.keyboard.type("<u>x</u>")
    press(page, "Alt+ArrowUp")
    is_at(page, "<i>a</i>")
    expect(page.locator("#fields .source")).to_have_text(markup)
    expect(page.locator("#unsaved")).to_contain_text("<u>x</u>")
    assert page.locator("img, b, i, u").count() == 0


@pytest.mark.slow
def test_unsaved_text_outlasts_the_command(page, folder):
    project = folder.root, "en.json", "--out", "{lang}.json", "--to", "de", "--no-browser"
    with reviewing(*project) as server:
        enter(page, server.url)
    retype(page, "Datei auf")
    press(page, "Enter")
    expect(page.locator("#problems")).to_contain_text("start it again")
    page.on("dialog", lambda dialog: dialog.accept())
    with reviewing(*project) as server:
        enter(page, server.url)
        expect(page.locator("#unsaved .text")).to_have_text("Datei auf")
        press(page, "Alt+n", "Enter")
        expect(page.locator("#status")).to_contain_text("Saved:")
    assert texts(folder)[0] == "Datei auf"


@pytest.mark.slow
@pytest.mark.parametrize("width", [360, 1280])
def test_axe_finds_no_serious_violation(page, review, tmp_path, width):
    page.set_viewport_size({"width": width, "height": 800})
    more = [(f"k{n}", f"A long text, number {n}. " * 8) for n in range(60)]
    folder = drafted(tmp_path, PAIRS + more, languages=("de", "ar"))
    folder.project = replace(folder.project, glossary={"de": {"file": "Datei"}})
    review(folder)
    found = serious_violations(page)
    saves(page, "Öffne die Datei", then="save")
    expect(page.locator("#matches li")).to_be_visible()
    found += serious_violations(page)
    folder.correct("SAVE THE FILE", "Datei im Editor")
    saves(page, "Datei im Browser", then="doors")
    retype(page, "Es hat 4 Türen")
    expect(page.locator("#findings")).to_contain_text("4")
    press(page, "Enter")
    write(tmp_path / "ar.json", "{")
    expect(page.locator("#problems")).to_contain_text("ar.json")
    expect(page.locator("#unsaved .cause")).to_be_visible()
    found += serious_violations(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.select_option("#state", "missing")
    expect(page.locator("#end")).to_be_visible()
    assert found + serious_violations(page) == []
