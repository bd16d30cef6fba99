"""A translator's own links and code outlast changes to the source, and lead somewhere."""

import pytest
from support.projects import Folder, write

PAGES = {
    "md": ("{}\n", "[{}]({})", "`{}`", "*{}*"),
    "html": ("<p>{}</p>\n", '<a href="{1}">{0}</a>', "<code>{}</code>", "<em>{}</em>"),
    "rst": ("{}\n", "`{} <{}>`__", "``{}``", "*{}*"),
}


def spelt(suffix, text):
    """`word@address` is a link, `$word` is code, and `!word` is emphasised."""
    page, link, code, emphasis = PAGES[suffix]

    def word(each):
        if "@" in each:
            return link.format(*each.split("@"))
        return {"$": code, "!": emphasis}[each[0]].format(each[1:]) if each[0] in "$!" else each

    return page.format(" ".join(map(word, text.split())))


def adopted(root, source, translation, suffix="md"):
    folder = Folder(root, f"en.{suffix}", source)
    write(folder.target, translation)
    folder.sync()
    return folder


# The source before and after, the translation before and after, and a word of the note.
CHANGES = {
    "one of two": (
        "See a@en and b@old now",
        "See a@en and b@new now",
        "Lies b@old und a@de",
        "Lies b@new und a@de",
        "words were kept",
    ),
    "both, reordered": (
        "See a@p and b@q now",
        "See a@r and b@s now",
        "Lies b@q und a@p",
        "Lies b@s und a@r",
        "words were kept",
    ),
    "swapped": (
        "See a@p and b@q now",
        "See a@q and b@p now",
        "Lies b@q und a@p",
        "Lies b@p und a@q",
        "words were kept",
    ),
    "localised": (
        "See a@p and b@q now",
        "See a@r and b@q now",
        "Lies b@dq und a@dp",
        "Lies b@dq und a@dp",
        "has its own",
    ),
    "repeated": (
        "See a@p and b@p now",
        "See a@p and b@q now",
        "Lies b@p und a@p",
        "Lies b@p und a@p",
        "has its own",
    ),
    "punctuation": (
        "See a@en now",
        "See a@en now!",
        "Lies !erst a@de mit $apt",
        "Lies !erst a@de mit $apt",
        "punctuation",
    ),
    "code": (
        "Run $make and $test now",
        "Run $ninja and $test now",
        "Erst $prüfe nach $make",
        "Erst $prüfe nach $ninja",
        "words were kept",
    ),
    "left out": (
        "See !this a@p now",
        "See !this a@q now",
        "Lies a@p",
        "Lies a@q",
        "words were kept",
    ),
    "removed": (
        "See a@p and b@q now",
        "See a and b@q now",
        "Lies b@de und a@p",
        "Lies b@de und a",
        "words were kept",
    ),
    "added": (
        "See a and b@q now",
        "See a@p and b@q now",
        "Lies b@de und a",
        "Lies b@de und a",
        "new link",
    ),
    "done already": ("See a@p now", "See a@q now", "Lies a@q", "Lies a@q", "words were kept"),
}


@pytest.mark.parametrize("suffix", PAGES)
@pytest.mark.parametrize("change", CHANGES)
def test_only_a_copy_of_what_changed_follows_the_source(tmp_path, suffix, change):
    *texts, note = CHANGES[change]
    old, new, theirs, expected = (spelt(suffix, text) for text in texts)
    folder = adopted(tmp_path, old, theirs, suffix)
    write(folder.source, new)
    [review] = folder.sync().review
    assert (folder.text, review.state, folder.asked) == (expected, "stale", [])
    assert note in review.reason
    write(folder.source, old)
    folder.sync()
    assert (folder.text, folder.states()) == (theirs, {"approved"})


def test_a_translated_tooltip_does_not_make_a_link_the_translator_s_own(tmp_path):
    source = 'See [this](a "The help") and ![A cat](c.png).\n'
    theirs = 'Lies [dies](a "Die Hilfe") und ![Eine Katze](de.png).\n'
    folder = adopted(tmp_path, source, theirs)
    folder.edit("(a ", "(b ")
    folder.sync()
    assert folder.text == theirs.replace("(a ", "(b ")


def test_reordered_links_keep_their_tooltips(tmp_path):
    theirs = 'Lies [das](b "Zwei") und [dies](a "Eins").\n'
    folder = adopted(tmp_path, 'See [this](a "The first") and [that](b "The second").\n', theirs)
    folder.edit("(a ", "(c ")
    folder.sync()
    assert folder.text == theirs.replace("(a ", "(c ")


def test_a_draft_follows_a_new_address_with_no_model(tmp_path):
    folder = Folder(tmp_path, "en.md", "See [this](a) and [that](b).\n")
    folder.sync()
    folder.edit("(b)", "(c)")
    assert not folder.sync().review
    assert (folder.text, folder.asked) == ("SEE [THIS](a) AND [THAT](c).\n", [])


def test_new_punctuation_keeps_a_message_with_its_own_address(tmp_path):
    text = '<resources><string name="a">{} <a href="{}">Wiki</a></string></resources>'
    folder = adopted(tmp_path, text.format("See", "en"), text.format("Lies", "de"), "xml")
    folder.edit("See", "See:")
    folder.sync()
    assert (folder.text, folder.states()) == (text.format("Lies", "de"), {"stale"})


@pytest.mark.parametrize(
    ("heading", "own", "anchor"),
    [
        ("Rechtsabteilung", "x", "rechtsabteilung"),
        ("Über uns", "x", "über-uns"),
        ("Über uns", "#uber-uns", "uber-uns"),
        ("Recht {#jura}", "x", "jura"),
        ("Recht {#legal-team}", "x", "legal-team"),
        ('Recht<a id="legal-team"></a>', "x", "legal-team"),
    ],
)
def test_a_draft_links_to_the_anchor_that_a_person_s_heading_has(tmp_path, heading, own, anchor):
    source = "Ask [them](#legal-team).\n\n## Legal team\n\nThe end.\n"
    rest = f"\n\n## {heading}\n\nEnde.\n"
    folder = adopted(tmp_path, source, f"Frag [sie]({own}).{rest}")
    folder.edit("Ask", "Call")
    folder.sync()
    assert folder.text == f"CALL [THEM](#{anchor}).{rest}"


def test_a_draft_links_to_a_person_s_id_in_html(tmp_path):
    page = '<p>{} <a href="#{id}">{}</a></p>\n<h2 id="{id}">{}</h2>\n'
    source, theirs = page.format("Ask", "us", "Law", id="law"), page.format(*"ABC", id="recht")
    folder = adopted(tmp_path, source, theirs, "html")
    folder.edit("Ask", "Call")
    folder.sync()
    assert folder.text == page.format("CALL", "US", "C", id="recht")


def test_a_draft_refers_to_a_person_s_title_in_rst(tmp_path):
    source = "Ask the `Legal team`_.\n\nLegal team\n==========\n\nThe end.\n"
    rest = "\n\nUnser Recht\n===========\n\nEnde.\n"
    folder = adopted(tmp_path, source, f"Frag `Unser Recht`_.{rest}", "rst")
    folder.edit("Ask", "Call")
    folder.sync()
    assert folder.text == f"CALL THE `LEGAL TEAM <Unser Recht_>`__.{rest}"


def test_a_draft_links_to_a_person_s_heading_in_another_page(tmp_path):
    folder = Folder(tmp_path, "en", out="{lang}")
    write(tmp_path / "en/law.md", "# Law\n\n## Legal team\n")
    write(tmp_path / "de/law.md", "# Recht\n\n## Juristen\n")
    link = "[{}](../law.md#{}) [{}](https://a.example/law.md#legal-team)\n"
    write(tmp_path / "en/more/new.md", link.format("Ask", "legal-team", "us"))
    folder.sync()
    assert (tmp_path / "de/more/new.md").read_text() == link.format("ASK", "juristen", "US")
    write(tmp_path / "en/law.md", "# Law\n\n## Lawyers\n")
    write(tmp_path / "en/more/new.md", link.format("Call", "lawyers", "us"))
    folder.sync()
    assert (tmp_path / "de/more/new.md").read_text() == link.format("CALL", "lawyers", "US")
