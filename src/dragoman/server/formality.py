"""The `formality` of a request, in DeepL's words."""

from dataclasses import replace
from typing import Literal

from dragoman.server.orders import Order
from dragoman.text.address import Formality

Wish = Literal["default", "more", "less", "prefer_more", "prefer_less"]


def with_form(order: Order, wish: Wish | Formality) -> Order:
    """If the model cannot give the form, a demand is refused and a preference is dropped."""
    if wish == "default":
        return order
    form: Formality = "formal" if wish in ("formal", "more", "prefer_more") else "informal"
    return replace(order, formality=form, insists_on_formality=not wish.startswith("prefer_"))
