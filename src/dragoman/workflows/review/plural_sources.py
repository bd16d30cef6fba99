"""Which text each of a PO entry's plural forms has to be compared with."""

from dragoman.documents.plurals.gettext_forms import header_for, numbers_by_form
from dragoman.text.protected import protected_spans

_FEW = 2  # Numbers. French has one form for 0 and 1.


class PluralSources:
    def __init__(self, header: str, language: str) -> None:
        """`header` is the value of Plural-Forms. Without one, the language has its usual rule."""
        rule = header if header and "INTEGER" not in header else header_for(language, 1)
        self._numbers = numbers_by_form(rule, 1)
        self.forms = sorted(self._numbers)
        """Those that some number takes."""

    def source(self, singular: str, plural: str, form: int, text: str) -> tuple[str, str | None]:
        """The source of a form whose translation is `text`, and `Unit.compared`.

        A form for one number may name it in words ("Eine Datei" for "%d file"), or the other way
        round. One that 21 takes too may not.
        """
        numbers, count = self._numbers.get(form, []), _count(plural)
        is_exact = 0 < len(numbers) <= _FEW
        lacks_count = count not in singular and (count in text or not is_exact)
        source = singular if 1 in numbers and len(self.forms) > 1 and not lacks_count else plural
        if is_exact and count in source and count not in text:
            return source, source.replace(count, " " * len(count))
        return source, None


def _count(message: str) -> str:
    """The placeholder for the number, or an empty text if none can be told."""
    spans = [span for span in protected_spans(message) if message[span.start] in "%{"]
    numeric = [span for span in spans if span.kind == "number"] or spans
    found = {message[span.start : span.end] for span in numeric}
    return found.pop() if len(found) == 1 else ""
