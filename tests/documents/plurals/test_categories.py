import pytest

from dragoman.documents.plurals import categories

FILES = {"one": "%d file", "other": "%d files"}


def plural_forms(*given, **named):
    return [form[:3] for form in categories.plural_forms(*given, **named)]


@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", [("one", "one", 1), ("other", "other", 27)]),
        ("fr", [("one", "one", 1), ("many", "other", None), ("other", "other", 27)]),
        ("ja", [("other", "other", 27)]),
        (
            "ru",
            [
                ("one", "one", 1),
                ("few", "other", 22),
                ("many", "other", 27),
                ("other", "other", None),
            ],
        ),
        ("xx", [("one", "one", 1), ("other", "other", 27)]),
        (None, [("one", "one", 1), ("other", "other", 27)]),
    ],
)
def test_a_target_gets_its_own_categories(target, forms):
    assert plural_forms(FILES, "en", target) == forms


def test_a_singular_in_words_does_not_serve_21():
    assert plural_forms(FILES | {"one": "One file"}, "en", "ru")[0] == ("one", "other", 21)
    assert plural_forms(FILES | {"one": "One file"}, "en", "de")[0] == ("one", "one", 1)
    assert plural_forms(FILES | {"one": "One file"}, "en", "fr")[0] == ("one", "other", 1)
    assert plural_forms({"one": "File", "other": "Files"}, "en", "fr")[0] == ("one", "one", 1)


def test_the_source_form_is_the_one_that_the_number_takes():
    russian = dict.fromkeys(("one", "few", "many", "other"), "%d")
    assert plural_forms(russian, "ru", "de")[-1] == ("other", "many", 27)


def test_ordinals():
    english = dict.fromkeys(("one", "two", "few", "other"), "#th")
    assert plural_forms(english, "en", "de", ordinal=True) == [("other", "other", 27)]
