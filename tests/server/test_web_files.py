"""The page's list of documents, in a real browser."""

import pytest
from playwright.sync_api import expect
from support.web import GERMAN, SRT, downloaded, drop, hold, is_uncovered, row, until, visit

FRENCH_PO = 'msgid ""\nmsgstr "Language: fr\\n"\n\nmsgid "Open the house"\nmsgstr ""\n'


@pytest.fixture
def page(page, server):
    page.clock.install()
    return visit(page, server.url)


def test_typing_goes_on_and_a_second_offline_loses_no_file(page):
    held = hold(page, "**/page/file/status")
    drop(page, {"a.srt": SRT})
    page.keyboard.type("The house ")
    until(page, lambda: held)
    page.context.set_offline(True)
    held[0].abort()
    page.unroute("**/page/file/status")
    expect(row(page, "a.srt")).to_contain_text("cannot be reached. The page keeps trying.")
    page.context.set_offline(False)
    page.clock.fast_forward(10_000)
    expect(row(page, "a.srt").get_by_role("link")).to_be_visible()
    page.keyboard.type("is old.")
    expect(page.locator("#source")).to_have_value("The house is old.")
    assert b"Das Haus ist alt." in downloaded(page, "a.srt")


def test_files_make_a_list_that_outlasts_a_reload(page):
    drop(page, {"<i>ü.srt": SRT, "b.txt": "We have a dog."})
    page.set_input_files("#file", {"name": "c.md", "mimeType": "", "buffer": b"The cat is old."})
    links = page.locator("#files a")
    expect(links).to_have_text(["Download <i>ü.de.srt", "Download b.de.txt", "Download c.de.md"])
    page.get_by_label("Remove c.md").click()
    page.reload()
    expect(links).to_have_count(2)
    assert downloaded(page, "b.txt") == b"Wir haben einen Hund."


def test_a_file_that_cannot_be_translated_says_why_in_the_pages_terms(page):
    page.set_viewport_size({"width": 360, "height": 500})
    said = {
        "empty.txt": (b"", "empty.txt has nothing to translate."),
        "numbers.json": ('{"a": 12}', "numbers.json has nothing to translate."),
        "german.txt": (GERMAN, "german.txt is in German already"),
        "french.po": (FRENCH_PO, "check the target language"),
        "picture.png": (b"PNG", "picture.png "),
        "old.txt": ("The dog is very old, André.".encode("cp1252"), "old.txt, line 1: byte 0xe9"),
    }
    drop(page, {name: data for name, (data, _) in said.items()})
    for name, (_, message) in said.items():
        expect(row(page, name).locator(".error")).to_contain_text(message)
        expect(row(page, name).locator(".error")).to_contain_text(name)
    assert "--" not in page.locator("#files").text_content()
    expect(page.locator("#files a")).to_have_count(0)
    expect(page.locator("#complaint.error")).to_be_in_viewport()
    page.locator("#complaint").get_by_text("Close").click()

    page.get_by_text("Read it in this encoding").click()
    assert "alt, André".encode("cp1252") in downloaded(page, "old.txt")
    page.select_option("#to", "fr")
    row(page, "french.po").get_by_text("Try again").click()
    assert b"maison" in downloaded(page, "french.po")


def test_a_banner_covers_no_button_and_goes_with_its_cause(page):
    page.set_viewport_size({"width": 360, "height": 500})
    drop(page, {"french.po": FRENCH_PO, "a.srt": SRT})
    expect(row(page, "french.po")).to_contain_text("check the target language")
    page.route("**/page/translate", lambda route: route.fulfill(status=400, json={"error": "no"}))
    row(page, "a.srt").get_by_text("Review report").click()
    expect(page.locator("#report")).to_be_visible()
    page.locator("#source").evaluate("e => { e.value = 'a'; e.dispatchEvent(new Event('input')) }")
    expect(page.locator("#status.error")).to_be_visible()
    for scrolled in (0, 150):
        page.evaluate("by => scrollBy(0, by)", scrolled)
        until(page, lambda: is_uncovered(page.locator("#panel-close")))
        assert is_uncovered(page.locator("#panel-save"))
    page.keyboard.press("Escape")
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.get_by_text("Review report")).to_be_focused()

    held = hold(page, "**/page/file/status")
    row(page, "french.po").get_by_text("Try again").click()
    until(page, lambda: held)
    page.evaluate("scrollTo(0, 0)")
    held[0].continue_()
    page.unroute("**/page/file/status")
    expect(page.locator("#complaint")).to_contain_text("french.po")
    page.select_option("#to", "fr")
    row(page, "french.po").get_by_text("Try again").click()
    expect(page.locator("#complaint")).to_be_empty()


@pytest.mark.slow
def test_bilingual_holds_for_the_formats_that_allow_it_and_outlasts_a_reload(page):
    page.check("#bilingual")
    page.reload()
    expect(page.locator("#bilingual")).to_be_checked()
    drop(page, {"a.srt": SRT, "b.json": '{"a": "The house is old."}'})
    assert {b"The house is old.", b"Das Haus ist alt."} < {*downloaded(page, "a.srt").splitlines()}
    assert downloaded(page, "b.json") == b'{"a": "Das Haus ist alt."}'
    expect(row(page, "b.json")).to_contain_text("It has only the translation")


def test_the_review_report_shows_a_files_text_as_text(page):
    page.select_option("#from", "es")  # The random model writes nonsense.
    drop(page, {"<b>a.txt": "</td><script>alert(1)</script> el perro rojo encuentra la casa"})
    expect(row(page, "a.txt")).to_contain_text("through English: 1 segment. 1 segment needs a look")
    page.get_by_text("Review report").click()
    report = page.frame_locator("#report")
    expect(report.locator("tr.review .source")).to_contain_text("el perro rojo")
    expect(report.locator(".subject")).to_contain_text("<b>a.txt")
    expect(report.locator("tr.review .reason")).not_to_be_empty()
    expect(report.locator("script, b")).to_have_count(0)
    expect(page.locator("#report")).to_have_attribute("sandbox", "")
    with page.expect_download() as download:
        page.click("#panel-save")
    assert "el perro rojo" in download.value.path().read_text("utf-8")
