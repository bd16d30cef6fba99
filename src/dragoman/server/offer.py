"""Which model serves a client's pair, and what that model can be asked for."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from dragoman.errors import InputError
from dragoman.models.routing.choosing import missing_pair
from dragoman.models.routing.router import NoRouteError, Route, Router, listed, named_pairs
from dragoman.server.orders import Order
from dragoman.text.address import address_of, check_formality
from dragoman.text.languages import name, primary, same_as_written


def takes_instructions(route: Route) -> bool:
    """A model that was trained only to translate has prompts, but no place in them for these."""
    return bool(route.prompts and route.prompts.takes_instructions)


def takes_formality(route: Route) -> bool:
    return takes_instructions(route) if route.prompts else address_of(route.target).has_forms


class Offer:
    """No message of this class names a model, since a folder or a host is not for clients."""

    def __init__(self, router: Router) -> None:
        self.router = router
        self._formal: dict[str, bool] = {}

    def route(self, source: str, target: str) -> Route:
        if same_as_written(source, target):
            return Route(source, target, ())
        try:
            route = self.router.route(source, target)
        except NoRouteError:
            raise self._no_route(source, target) from None
        # A chat model takes any code, and would be paid to guess at a mistyped one.
        for code in (source, target) if route.prompts else ():
            if name(code) == code:
                raise InputError(f"the server knows no language {code}; see its list of languages")
        return route

    def routes(self, source: str | None, target: str) -> Iterator[Route]:
        """The routes that translate. With no source, there is one for each that is listed."""
        for code in [source] if source else self.router.sources:
            with suppress(InputError):
                if (route := self.route(code, target)).translates:
                    yield route

    @cached_property
    def has_instructions(self) -> bool:
        """Whether any model takes them. Trying every pair of 200 languages would take seconds."""
        first = self.router.sources[0]
        outward = (route for t in self.router.targets(first) for route in self.routes(first, t))
        if any(map(takes_instructions, outward)):
            return True
        return any(map(takes_instructions, self.routes(None, first)))

    def has_formality(self, target: str) -> bool:
        """Whether a demand for a form is met from every source. `target` is a listed code."""
        if target not in self._formal:
            self._formal[target] = all(map(takes_formality, self.routes(None, target)))
        return self._formal[target]

    def check(self, order: Order) -> None:
        """Refuses an order that would fail, whichever language its text turns out to be in."""
        if order.source:
            check_demands(order, [self.route(order.source, order.target)])
        elif order.insists_on_formality or order.insists_on_instructions:
            check_demands(order, self.routes(None, order.target))

    def _no_route(self, source: str, target: str) -> InputError:
        pairs = [pair for folder in self.router.folders for pair in named_pairs(folder.config)]
        served = listed(dict.fromkeys(map("-".join, pairs)))
        if self.router.chat:
            served = f"the languages that it lists ({listed(self.router.languages)})"
        one, other = missing_pair(self.router, source, target)
        return InputError(
            f"the server has no model from {source} to {target}, only for {served}; its operator "
            f"can add one with `dragoman models pull --from {one} --to {other}`"
        )


def check_demands(order: Order, routes: Iterable[Route]) -> None:
    """Refuses the order if none of the routes can do what it insists on."""
    if not (routes := [route for route in routes if route.translates]):
        return
    pair = f"from {name(order.source)} " if order.source else ""
    model = f"the server's model {pair}into {name(primary(order.target))}"
    if order.insists_on_instructions and not any(map(takes_instructions, routes)):
        raise InputError(f"{model} cannot follow instructions; leave custom_instructions out")
    if order.insists_on_formality and not any(map(takes_formality, routes)):
        check_formality(order.formality, order.target, all(route.prompts for route in routes))
        raise InputError(f"{model} cannot be told a form of address; leave formality out")
