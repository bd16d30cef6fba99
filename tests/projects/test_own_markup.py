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
    "one of two": ("See a@en and b@old now", "See a@en and b@new now")
    + ("Lies b@old und a@de", "Lies b@new und a@de", "words were kept"),
    "both, reordered": ("See a@p and b@q now", "See a@r and b@s now")
    + ("Lies b@q und a@p", "Lies b@s und a@r", "words were kept"),
    "swapped": ("See a@p and b@q now", "See a@q and b@p now")
    + ("Lies b@q und a@p", "Lies b@p und a@q", "words were kept"),
    "localised": ("See a@p and b@q now", "See a@r and b@q now")
    + ("Lies b@dq und a@dp", "Lies b@dq und a@dp", "has its own"),
    "repeated": ("See a@p and b@p now", "See a@p and b@q now")
    + ("Lies b@p und a@p", "Lies b@p und a@p", "has its own"),
    "punctuation": ("See a@en now", "See a@en now!")
    + ("Lies !erst a@de mit $apt", "Lies !erst a@de mit $apt", "punctuation"),
    "code": ("Run $make and $test now", "Run $ninja and $test now")
    + ("Erst $prüfe nach $make", "Erst $prüfe nach $ninja", "words were kept"),
    "left out": ("See !this a@p now", "See !this a@q now")
    + ("Lies a@p", "Lies a@q", "words were kept"),
    "removed": ("See a@p and b@q now", "See a and b@q now")
    + ("Lies b@de und a@p", "Lies b@de und a", "words were kept"),
    "added": ("See a and b@q now", "See a@p and b@q now")
    + ("Lies b@de und a", "Lies b@de und a", "new link"),
    "done already": ("See a@p now", "See a@q now") + ("Lies a@q", "Lies a@q", "words were kept"),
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
