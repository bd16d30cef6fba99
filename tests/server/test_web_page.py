"""The page's two texts, in a real browser."""

import json

import pytest
from playwright.sync_api import expect
from support.layout import PHONE
from support.web import (
    GERMAN,
    add_term,
    edit,
    hold,
    is_drawn,
    reword,
    sentences,
    settled,
    translate,
    until,
    visit,
    word,
)

HOUSE, HAUS = "The house is old.", "Das Haus ist alt."
CLIPBOARD = ["clipboard-read", "clipboard-write"]


@pytest.fixture
def page(page, server):
    page.clock.install()
    return visit(page, server.url)


def copied(page):
    page.evaluate("navigator.clipboard.writeText('')")
    page.click("#copy")
    return until(page, lambda: page.evaluate("navigator.clipboard.readText()"))


def test_one_pause_takes_one_request_which_also_links_the_words(page):
    asked = []
    page.on("request", lambda request: asked.append(request.url.rpartition("/page/")[2]))
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)
    page.keyboard.type("😀 The old house has a large garden.")
    page.clock.resume()
    assert settled(page) == "😀 Das alte Haus hat einen großen Garten."
    expect(page.locator("#from option:checked")).to_have_text("English (detected)")
    word(page, "Garten").hover()
    expect(page.locator("#mirror .lit")).to_have_text("garden")
    page.locator("#mirror .word", has_text="house").hover(force=True)
    expect(page.locator("#target .lit")).to_have_text("Haus")
    page.clock.run_for(60_000)
    assert asked == ["translate"]
    expect(page.locator("#swap")).to_be_disabled()
    expect(page.locator("#swap-why")).to_contain_text("no model from German to English")


def test_a_translation_is_stale_from_the_first_change_and_silence_gets_a_message(page):
    translate(page, HOUSE)
    held = hold(page, "**/page/translate")
    page.keyboard.type("!")
    assert page.locator("#result.stale #busy").is_visible()
    assert page.locator("#copy").is_disabled() and page.locator("#look").is_disabled()
    until(page, lambda: held)
    page.clock.fast_forward(21_000)
    expect(page.locator("#status")).to_contain_text("has not answered in 20 seconds")
    expect(page.locator("#busy")).to_have_text("Out of date")
    expect(page.locator("#target")).to_have_text(HAUS)


@pytest.mark.parametrize(
    ("fail", "message"),
    [
        (lambda route: route.abort(), "The server cannot be reached."),
        (lambda route: route.fulfill(status=502, body="<h1>"), "The server cannot be reached."),
        (lambda route: route.fulfill(status=429, json={"error": "slow down"}), "Slow down."),
    ],
)
def test_it_recovers_by_itself(page, fail, message):
    page.route("**/page/translate", fail)
    page.fill("#source", HOUSE)
    expect(page.locator("#status")).to_contain_text(f"{message} The page keeps trying.")
    page.unroute("**/page/translate")
    page.clock.fast_forward(10_000)
    assert settled(page) == HAUS
    expect(page.locator("#status.error")).to_have_count(0)


@pytest.mark.parametrize(("path", "status"), [("languages", 503), ("frontend/settings", 404)])
def test_a_failed_start_says_so_and_keeps_what_is_typed(page, path, status):
    page.route(f"**/{path}", lambda route: route.fulfill(status=status, body=""))
    page.reload()
    expect(page.locator("#status")).to_contain_text("The page cannot start.")
    page.fill("#source", HOUSE)
    page.unroute(f"**/{path}")
    if status == 404:
        page.get_by_text("Try now").click()
    else:
        page.clock.fast_forward(10_000)
    assert settled(page) == HAUS


@pytest.mark.slow
def test_attention_is_drawn_in_view_for_the_present_sentence(page):
    frame, entries = page.frame_locator("#viewer"), page.evaluate("history.length")

    def look(sentence, translation):
        page.click("#look")
        expect(frame.locator("#sentence")).to_have_text(sentence)
        expect(frame.locator("#translation")).to_have_text(translation)
        expect(page.locator("#viewer")).to_be_in_viewport(ratio=0.9)
        until(page, lambda: is_drawn(page.screenshot(clip=page.locator("#viewer").bounding_box())))

    translate(page, HOUSE)
    look(HOUSE, HAUS)
    translate(page, f"{HOUSE} We have a dog.")
    expect(page.locator("#viewer")).to_have_count(0)
    look("We have a dog.", "Wir haben einen Hund.")
    assert page.evaluate("history.length") == entries

    # An answer that comes after another target was chosen is for the old one.
    held = hold(page, "**/page/attention")
    page.click("#look")
    until(page, lambda: held)
    page.select_option("#to", "fr")
    settled(page)
    page.unroute("**/page/attention")
    expect(page.locator("#viewer")).to_have_count(0)
    word(page, "maison").dblclick()
    look(HOUSE, page.locator("#target > span").first.text_content())


def test_a_word_is_a_guess_and_a_language_with_no_model_is_named(page):
    assert translate(page, "Water") == "Wasser"
    expect(page.locator("#from option:checked")).to_have_text("English (a guess)")
    expect(page.locator("#status")).to_contain_text("English is only a guess.")
    page.fill("#source", GERMAN)
    expect(page.locator("#status")).to_contain_text("The text is in German already")
    expect(page.locator("#target")).to_be_empty()
    page.select_option("#to", "fr")
    expect(page.locator("#status")).to_contain_text(
        "The text is in German, and this server has no model from German. "
        "It translates from English and Spanish."
    )
    page.get_by_text("Take it as English").click()
    assert settled(page) and page.input_value("#from") == "en"


@pytest.mark.parametrize(("width", "lines"), [(360, 2), (1280, 111)])
def test_an_error_is_in_view(page, width, lines):
    page.set_viewport_size({"width": width, "height": 560})
    page.route("**/page/translate", lambda route: route.fulfill(status=400, json={"error": "no"}))
    page.fill("#source", f"{HOUSE}\n" * lines)
    for top in (0, 10_000):
        page.evaluate("top => scrollTo(0, top)", top)
        expect(page.locator("#status.error")).to_be_in_viewport(ratio=1)


def test_copy_takes_the_selection_or_else_all(page):
    page.context.grant_permissions(CLIPBOARD)
    translate(page, HOUSE)
    assert copied(page) == HAUS
    word(page, "Haus").dblclick()
    page.clock.run_for(1000)
    assert copied(page) == "Haus"
    assert page.evaluate("getSelection().toString()") == "Haus"

    # As over plain HTTP.
    page.evaluate("() => { navigator.clipboard.writeText = () => Promise.reject(); }")
    word(page, "alt").dblclick()
    page.click("#copy")
    until(page, lambda: page.evaluate("navigator.clipboard.readText()") == "alt")


def test_a_doubtful_sentence_is_marked_with_its_reason_and_markup_stays_text(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.select_option("#from", "es")  # The random model writes nonsense.
    page.fill("#source", "12.\n<img src=x onerror=alert(1)> the red dog finds Anna " + "x" * 90)
    assert settled(page) == page.input_value("#source")
    expect(page.locator("#status")).to_contain_text("through English. 1 sentence needs a look.")
    reason = page.locator("#warnings li").text_content()
    assert reason.endswith("so the source is kept.")
    expect(page.locator(".warned")).to_have_attribute("title", reason)
    expect(page.locator(".warned")).not_to_contain_text("12")
    assert not page.locator("img").count()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_word_offers_others_and_the_choice_outlasts_edits_and_a_reload(page):
    first = translate(page, f"{HOUSE} Hello %s, you have a large garden.")
    word(page, "einen").click()
    page.get_by_role("menuitem").first.click()
    chosen = page.locator("#target").text_content()
    kept = first.partition("einen")[0]
    assert chosen != first and chosen.startswith(kept) and "%s" in kept
    assert translate(page, f"{HOUSE} Hello %s, you have a large garden. Good.").startswith(chosen)
    page.reload()
    assert settled(page).startswith(chosen)


def test_a_wording_is_for_its_own_sentence_and_outlasts_other_terms(page):
    translate(page, f"{HOUSE} {HOUSE}")
    reword(page, "alt", 1)
    first, chosen = sentences(page)
    assert first == HAUS != chosen
    add_term(page, "dog", "Köter")
    assert settled(page) == f"{HAUS} {chosen}"
    edit(page, 0, 0, f"{HOUSE} ")
    assert sentences(page) == [HAUS, HAUS, chosen]
    page.reload()
    assert settled(page) == f"{HAUS} {HAUS} {chosen}"
    add_term(page, "house", "Gebäude")
    assert settled(page).count("Gebäude") == 3


@pytest.mark.slow
def test_a_wording_goes_with_its_sentence_and_never_passes_to_a_twin(page):
    size = len(HOUSE) + 1
    add_term(page, "dog", "Köter")
    translate(page, f"{HOUSE} {HOUSE} {HOUSE}")
    reword(page, "alt", 1)
    chosen = sentences(page)[1]
    page.get_by_label("Remove dog").click()
    edit(page, 0, size)
    assert sentences(page) == [chosen, HAUS]
    edit(page, 0, size)
    assert sentences(page) == [HAUS]
    page.keyboard.press("Control+z")
    assert settled(page) == f"{chosen} {HAUS}"
    assert translate(page, f"We have a dog. {HOUSE} {HOUSE}").endswith(f"{chosen} {HAUS}")

    add_term(page, "house", "Gebäude")
    settled(page)
    reword(page, "alt")
    page.get_by_label("Remove house").click()
    assert settled(page).endswith(f"{chosen} {HAUS}")


def test_alternatives_keep_the_terms_that_were_not_clicked(page):
    add_term(page, "house", "Gebäude")
    add_term(page, "garden", "Park")
    assert translate(page, "The old house has a large garden.").endswith("großen Park.")
    for clicked, due in (("alte", ["Gebäude", "Park"]), ("Gebäude", ["Park"])):
        word(page, clicked).click()
        expect(page.locator("#alternatives b").first).to_be_visible()
        offered = page.locator("#alternatives span").all_text_contents()
        assert all(term.lower() in each.lower() for each in offered for term in due)
        page.keyboard.press("Escape")
    assert 'The glossary has "Gebäude"' in page.locator("#alternatives").text_content()


@pytest.mark.slow
def test_the_banner_of_a_failed_view_goes_with_the_next_edit(page):
    translate(page, HOUSE)
    page.route("**/page/attention", lambda route: route.fulfill(status=400, json={"error": "no"}))
    page.click("#look")
    expect(page.locator("#complaint")).to_contain_text("No.")
    page.fill("#source", "We have a dog.")
    expect(page.locator("#complaint")).to_be_empty()


@pytest.mark.slow
def test_the_viewer_fetches_the_steps_of_any_layer_and_escape_closes_it(page, t5):
    page.set_viewport_size(PHONE)
    text = "We went to the old house by the river, where " * 2 + "the dog sleeps all day."
    shown, frame = translate(page, text), page.frame_locator("#viewer")
    page.click("#look")
    frame.locator("#queries button").nth(7).click()
    expect(frame.locator("#ranking tr.link").first).to_be_in_viewport(ratio=1)
    frame.locator("#view-steps").click()
    page.route("**/attention/layer", lambda route: route.abort(), times=1)
    frame.locator("#layer").select_option(index=4)
    expect(frame.locator("#view")).to_contain_text("The server cannot be reached.")
    frame.get_by_text("Try again").click()
    frame.locator("#head-3").click()
    seen = t5.attention(text, shown)
    for kind in ("encoder", "cross", "decoder"):
        frame.locator("#kind").select_option(kind)
        frame.locator("#piece").select_option(index=6)
        softmax = frame.locator("#scores td:nth-last-child(2)").all_text_contents()
        expected = seen.weights(kind, words=False)[4, 2, 6]
        assert list(map(float, softmax)) == pytest.approx(list(expected), abs=3e-4)
    frame.locator("#view-lines").press("Escape")
    expect(page.locator("#panel")).to_be_hidden()


@pytest.mark.slow
def test_the_keyboard_alone_reaches_words_alternatives_and_the_viewer(page):
    translate(page, "The house is very big.")
    for key in ("Tab", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.locator("#mirror .lit")).to_have_text("house")
    page.keyboard.press("Enter")
    expect(page.get_by_role("menuitem").first).to_be_focused()
    page.keyboard.press("ArrowDown")
    other = "Das " + page.locator("#alternatives :focus span").text_content()
    page.keyboard.press("Enter")
    expect(page.locator("#target")).to_have_text(other)
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.frame_locator("#viewer").locator("#translation")).to_have_text(other)


@pytest.mark.slow
def test_formality_and_the_glossary_take_effect_and_are_kept(page):
    assert "Sie" in translate(page, "Can you see the house?")
    page.select_option("#formality", "informal")
    page.fill("#term", "house")
    page.fill("#term-translation", "Gebäude")
    page.keyboard.press("Enter")
    page.reload()
    assert settled(page) == "Kannst du das Gebäude sehen?"
    page.fill("#term", "a " * 31)
    page.click("#term-add")
    expect(page.locator("#term-status.error")).to_contain_text("1 to 30 words")
    page.get_by_label("Remove house").click()
    assert "Haus" in settled(page)
    page.select_option("#from", "es")
    page.select_option("#to", "en")
    expect(page.locator("#formality")).to_be_hidden()
    assert settled(page)


@pytest.mark.slow
def test_storage_that_is_damaged_or_of_a_later_release_is_no_harm(page):
    later = json.dumps({"version": 2, "value": {"de": "other"}})
    page.evaluate("later => localStorage['dragoman:/:glossaries'] = later", later)
    page.evaluate("sessionStorage['dragoman:/:files'] = '{'")
    page.reload()
    page.fill("#term", "dog")
    page.click("#term-add")
    expect(page.locator("#term-status.error")).to_contain_text("cannot store the glossary")
    assert translate(page, HOUSE) == HAUS
    assert page.evaluate("localStorage['dragoman:/:glossaries']") == later
