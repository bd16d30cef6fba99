"""Which of a catalogue's values are prose."""

import pytest

from dragoman.documents.messages.values import is_prose


@pytest.mark.parametrize(
    "value",
    [
        *"Save cancel OK No and/or /month e-mail e.g. AM Mon Yes. add min 保存 %sitems".split(),
        *["Save as PDF", "%d files", "{n, plural, other {files}}", "10px wide", "%e %B at %H:%M"],
        *["See https://example.org", "color: pick one", "Error: bad file;", "{a}h {b}m"],
    ],
)
def test_prose(value):
    assert is_prose(value)


@pytest.mark.parametrize(
    "value",
    [
        *"https://example.org/a me@example.org /usr/bin ./a logo.png #ff00aa true pt-BR".split(),
        *"en_US ltr user_name userName org.example.app image/png v1.2 12 #,##0.00 ^[a-z]+$".split(),
        *["", "rgb(1, 2, 3)", "1px solid red", "width: 30em;", "Arial, sans-serif", "C:\\Temp\\a"],
        *["MMM d, yyyy", "h:mm a", "YYYY-MM-DD", "MMM D [at] h:mm", "%Y-%m-%d", "%{a} ({{b}})"],
        *[
            "123e4567-e89b-12d3-a456-426614174000",
            "$t(common.name)",
            "3.5E+00",
            "#DIV/0!",
            "@:common.name",
        ],
    ],
)
def test_not_prose(value):
    assert not is_prose(value)


@pytest.mark.parametrize(
    ("key", "value", "prose"),
    [
        ("menu.icon", "home", False),
        ("menu.icon", "icon", True),
        ("menu.icon", "Pick an icon", True),
        ("open.accessKey", "O", False),
        ("open.shortcut", "Ctrl+O", False),
        ("help.shortcut", "Shortcut", True),
        ("answers.true", "true", True),
    ],
)
def test_the_key_settles_what_the_value_cannot(key, value, prose):
    assert is_prose(value, key) == prose
