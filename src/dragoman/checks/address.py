"""Judges whether a translation addresses its reader in the form that was asked for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from dragoman.text.address import Address, Addressee, Formality, address_of, other
from dragoman.text.protected import protected_spans


@dataclass(frozen=True)
class FormJudge:
    """Judges the form of address in the translations of one sentence."""

    address: Address
    addressee: Addressee
    form: Formality
    terms: Sequence[str]

    @property
    def keeps_plural(self) -> bool:
        return self.addressee.several and self.address.plural_is_formal and self.form == "informal"

    def fixed(self, text: str) -> list[range]:
        """Placeholders, addresses and a glossary's terms, whose words say nothing of the form."""
        terms = (re.finditer(rf"(?<!\w){re.escape(term)}(?!\w)", text) for term in self.terms)
        spans = [range(span.start, span.end) for span in protected_spans(text, False)]
        return spans + [range(*each.span()) for found in terms for each in found]

    def is_wrong(self, text: str) -> bool:
        shown = self.address.shown(prose := self._prose(text), self.addressee)
        is_other = other(self.form) in shown.sure and not self.keeps_plural
        return is_other or self.address.disagrees(prose)

    def may_be_wrong(self, text: str) -> bool:
        shown = self.address.shown(self._prose(text), self.addressee)
        if self.form in shown.sure:
            return False
        unseen = self.address.drops_pronouns and self.addressee.you and not any(shown)
        return bool(other(self.form) in shown.possible or unseen) and not self.keeps_plural

    def shows_form(self, text: str) -> bool:
        shown = self.address.shown(self._prose(text), self.addressee)
        return self.form in shown.sure | shown.possible or self.keeps_plural

    def rank(self, text: str) -> tuple[bool, bool]:
        """A key for sorting translations, best first."""
        return self.is_wrong(text), not self.shows_form(text)

    def _prose(self, text: str) -> str:
        fixed = {at for stretch in self.fixed(text) for at in stretch}
        return "".join("x" if at in fixed else c for at, c in enumerate(text)) if fixed else text


def has_other_form(
    form: Formality,
    source: str,
    text: str,
    source_code: str | None,
    target_code: str | None,
    terms: Sequence[str] = (),
) -> bool:
    """Whether a translation surely addresses its reader in the form that was not asked for."""
    addressee = address_of(source_code).addressee(source)
    return FormJudge(address_of(target_code), addressee, form, terms).is_wrong(text)
