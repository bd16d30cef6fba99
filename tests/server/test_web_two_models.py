"""The page on a server that has a way back from German, and asks for a key."""

import pytest
from playwright.sync_api import expect
from support.web import (
    GERMAN,
    SRT,
    downloaded,
    drop,
    hold,
    row,
    serving_both_ways,
    settled,
    translate,
    until,
    visit,
    word,
)

KEY = "a%41^[ü]"
TEXT = "The house is really old."


@pytest.fixture(scope="module")
def server(t5, tmp_path_factory):
    with serving_both_ways(tmp_path_factory.mktemp("both"), "--api-key", KEY) as running:
        yield running


@pytest.fixture
def page(page, server):
    visit(page, server.url).fill("#key", f" {KEY} ")
    return page


def shown(page):
    return tuple(page.input_value(id) for id in ("#from", "#to", "#source"))


def test_an_odd_key_works_and_a_reload_keeps_it_with_the_text_and_the_languages(page):
    page.select_option("#from", "en")
    page.select_option("#to", "fr")
    french = translate(page, TEXT)
    page.reload()
    assert settled(page) == french and shown(page) == ("en", "fr", TEXT)
    assert "41^" not in page.evaluate("JSON.stringify(localStorage)")
    page.fill("#key", "aA^[ü]")
    page.fill("#source", "We have a dog.")
    expect(page.locator("#status")).to_contain_text("The API key is not valid.")


def test_swap_keeps_the_text_that_it_replaces(page):
    german = translate(page, TEXT)
    page.click("#swap")
    assert shown(page) == ("de", "en", german)
    settled(page)
    page.click("#swap")
    assert shown(page) == ("en", "de", TEXT)
    settled(page)
    page.dblclick("#swap")
    assert shown(page) == ("en", "de", TEXT)
    settled(page)
    page.click("#swap")
    translate(page, GERMAN)
    page.locator("#earlier").get_by_text(TEXT).click()
    assert shown(page) == ("en", "de", TEXT)
    expect(page.locator("#earlier button")).to_have_text([GERMAN])


def test_swap_with_no_translation_to_hand_swaps_only_the_languages(page):
    translate(page, "We have a dog.")
    hold(page, "**/page/translate")
    page.fill("#source", TEXT)
    page.click("#swap")
    assert shown(page) == ("de", "en", TEXT)
    page.dblclick("#swap")
    assert shown(page) == ("de", "en", TEXT)

    page.route("**/page/translate", lambda route: route.fulfill(status=400, json={"error": "no"}))
    page.click("#swap")
    expect(page.locator("#status.error")).to_be_visible()
    page.click("#swap")
    assert shown(page) == ("de", "en", TEXT)

    page.select_option("#to", "fr")
    assert page.locator("#swap").is_disabled() and shown(page) == ("de", "fr", TEXT)
    expect(page.locator("#swap-why")).to_contain_text("no model from French to German")


def test_a_swap_at_once_is_undone_by_the_next_however_late(page):
    page.select_option("#from", "en")
    page.fill("#source", "Water")  # Too short for the server to tell that it is no German.
    page.click("#swap")
    assert shown(page) == ("de", "en", "Water")
    settled(page)
    page.reload()
    settled(page)
    page.click("#swap")
    assert shown(page) == ("en", "de", "Water") and settled(page) == "Wasser"
    page.click("#swap")
    assert shown(page) == ("de", "en", "Wasser")


def test_a_text_or_a_file_in_another_language_than_the_chosen_one_is_named(page):
    page.select_option("#from", "de")
    drop(page, {"a.srt": SRT, "b.txt": GERMAN})
    said = "seems to be in English, but was translated as German."
    expect(row(page, "a.srt").locator(".error").first).to_have_text(f"a.srt {said}")
    expect(row(page, "b.txt")).to_contain_text("German to English")
    expect(row(page, "b.txt")).not_to_contain_text("seems")
    row(page, "a.srt").get_by_text("Translate it from English").click()
    expect(row(page, "a.srt")).to_contain_text("English to German")
    assert b"Das Haus ist alt." in downloaded(page, "a.srt")

    translate(page, TEXT)
    expect(page.locator("#status.error")).to_contain_text(said)
    page.click("#swap")
    assert shown(page) == ("en", "de", TEXT) and "Haus" in settled(page)
    expect(page.locator("#status.error")).to_have_count(0)


@pytest.mark.slow
def test_a_person_may_insist_on_a_texts_language(page):
    page.select_option("#from", "de")
    translate(page, TEXT)
    page.get_by_text("It is German").click()
    expect(page.locator("#status.error")).to_have_count(0)
    translate(page, f"{TEXT} We have a dog.")
    expect(page.locator("#status.error")).to_have_count(0)
    page.select_option("#from", "en")
    page.fill("#source", GERMAN)
    expect(page.locator("#status.error")).to_contain_text("seems to be in German")


def test_a_new_key_retries_every_file_that_lacked_one(page):
    page.set_viewport_size({"width": 360, "height": 500})
    page.fill("#key", "wrong")
    page.select_option("#to", "fr")
    held = hold(page, "**/page/translate_file")
    drop(page, {"a.srt": SRT, "b.txt": TEXT})
    until(page, lambda: held)
    page.evaluate("scrollTo(0, 0)")
    page.unroute("**/page/translate_file")
    expect(page.locator("#files .error")).to_have_count(2)
    expect(page.locator("#complaint")).to_contain_text("The API key is not valid")
    page.select_option("#to", "de")
    page.fill("#key", KEY)
    expect(page.locator("#files a")).to_have_text(["Download a.fr.srt", "Download b.fr.txt"])
    expect(page.locator("#complaint")).to_be_empty()


@pytest.mark.slow
def test_german_goes_to_english_in_place_of_german_and_to_french_through_english(page):
    assert "house" in translate(page, GERMAN)
    expect(page.locator("#to")).to_have_value("en")
    expect(page.locator("#status")).to_contain_text("in German already, so it is translated into")
    assert translate(page, "House") == "Haus"
    drop(page, {"a.txt": GERMAN})
    expect(row(page, "a.txt")).to_contain_text("German to English")
    assert b"house" in downloaded(page, "a.txt")

    page.select_option("#to", "fr")
    assert "maison" in translate(page, GERMAN)
    expect(page.locator("#status")).to_have_text("Translated through English.")
    expect(page.locator("#look")).to_be_hidden()
    word(page, "très").click()
    page.get_by_role("menuitem").first.click()
    assert settled(page).startswith("La maison est ") and "est très" not in settled(page)
