"""Drives the server's web page as a person would."""

import io
import shutil
from contextlib import contextmanager

from PIL import Image
from playwright.sync_api import expect

from support import T5_SMALL, shared
from support.server import serving, wait_for

expect.set_options(timeout=60_000)
SRT = "1\n00:00:01,000 --> 00:00:03,000\nThe house is old.\n"
GERMAN = "Das Haus ist sehr alt. Wir gehen morgen in die Schule."


@contextmanager
def serving_both_ways(folder, *arguments):
    """English to German, French and Romanian, and German to English."""
    copy = shutil.copytree(
        shared("data/stored/v1/de-en"), folder / "de-en", copy_function=shutil.copyfile
    )
    copy.chmod(0o755)
    with serving("-m", T5_SMALL, "-m", copy, "--glossaries", folder, *arguments) as running:
        yield running


def visit(page, url):
    page.goto(url)
    expect(page.locator("#choose")).to_be_enabled()
    return page


def translate(page, text):
    """Gives the translation, once it is up to date."""
    page.fill("#source", text)
    return settled(page)


def settled(page):
    expect(page.locator("#copy")).to_be_enabled()
    return page.locator("#target").text_content()


def word(page, text):
    return page.locator("#target .word").get_by_text(text, exact=True)


def sentences(page):
    return [text for text in page.locator("#target > span").all_text_contents() if text.strip()]


def reword(page, text, nth=0):
    """Chooses the first alternative for the nth such word."""
    word(page, text).nth(nth).click()
    page.get_by_role("menuitem").first.click()


def add_term(page, term, translation):
    page.fill("#term", term)
    page.fill("#term-translation", translation)
    page.click("#term-add")


def edit(page, start, end, text=""):
    """Types over some characters of the text."""
    page.focus("#source")
    page.locator("#source").evaluate("(e, range) => e.setSelectionRange(...range)", [start, end])
    page.keyboard.insert_text(text) if text else page.keyboard.press("Delete")
    settled(page)


def is_uncovered(locator):
    """Whether a click on its middle would reach it, with no scrolling."""
    return locator.evaluate("""e => {
        const { x, y, width, height } = e.getBoundingClientRect();
        return e.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    }""")


def drop(page, files):
    """`files` maps names to text, or to bytes."""
    listed = [[name, list(d if isinstance(d, bytes) else d.encode())] for name, d in files.items()]
    transfer = page.evaluate_handle("new DataTransfer()")
    transfer.evaluate(
        "(to, all) => all.forEach(([n, d]) => to.items.add(new File([new Uint8Array(d)], n)))",
        listed,
    )
    page.dispatch_event("#source", "drop", {"dataTransfer": transfer})


def row(page, name):
    return page.locator("#files > li").filter(has=page.locator("b", has_text=name))


def downloaded(page, name):
    with page.expect_download() as download:
        row(page, name).get_by_role("link").click()
    return download.value.path().read_bytes()


def hold(page, pattern):
    """The requests to such addresses, which wait until the test lets each go on."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def until(page, condition):
    """Playwright hears of requests only while it is being called."""
    return wait_for(lambda: page.evaluate("true") and condition())


def is_drawn(screenshot):
    """Whether it has lines in colour below the controls. A blank frame has none."""
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    lower = image.crop((0, image.height // 3, image.width, image.height))
    colours = lower.getcolors(lower.width * lower.height)
    return sum(count for count, rgb in colours if max(rgb) - min(rgb) > 25) > 2000
