"""Joins a client's order with the operator's settings, into a plan for the executor.

The planner is given only what a model can use. It would refuse the rest in the words of the
command line, or write to the log at a client's bidding.
"""

import logging
from contextlib import suppress
from dataclasses import replace

from dragoman.checkpoint.config import LanguagePair
from dragoman.checkpoint.folder import Leg, ModelFolder
from dragoman.errors import InputError
from dragoman.models.routing.router import Route, Router
from dragoman.pipeline.settings import check_text
from dragoman.runtime.encoder import encoder_leg
from dragoman.runtime.executor import Caller, Executor
from dragoman.runtime.plan import Options, Plan, Planner
from dragoman.server.offer import Offer, check_demands, takes_formality, takes_instructions
from dragoman.server.orders import Order
from dragoman.server.settings import MAX_TEAM_INSTRUCTIONS
from dragoman.server.team import Team
from dragoman.text.glossary import Glossary
from dragoman.text.languages import primary

_CONTEXT_CHARACTERS = 1000  # Only the end of a context fits a model's window.
_CONTEXT_SENTENCES = 3
log = logging.getLogger("dragoman")


class Plans:
    def __init__(
        self,
        router: Router,
        team: Team,
        check: bool = False,
        instructions: str = "",
        strong: Router | None = None,
    ) -> None:
        """With `check`, every translation gets the second opinion. `strong` is escalated to."""
        check_text(instructions)
        if len(instructions) > MAX_TEAM_INSTRUCTIONS:
            raise InputError(
                f"--instructions has over {MAX_TEAM_INSTRUCTIONS:,} characters; shorten it"
            )
        self.offer = Offer(router)
        self.routers = [router, strong] if strong else [router]
        self._strong = Offer(strong) if strong else None
        self._team, self._check, self._instructions = team, check, instructions
        # An escalation goes by the second opinion.
        self.encoder: ModelFolder | None = None
        if check or strong:
            self.encoder = encoder_leg(None, None).folder
        self._planner = Planner()

    def warn_of_unused(self) -> None:
        offers = filter(None, [self.offer, self._strong])
        if self._instructions and not any(offer.has_instructions for offer in offers):
            log.warning("no model that is served can be told --instructions; a chat model can")

    def plan(self, route: Route, order: Order, escalates: bool = True) -> Plan:
        check_demands(replace(order, source=route.source), [route])
        if not takes_instructions(route):  # They would reach only the escalated part of a text.
            order = replace(order, instructions="")
        plan = self._alone(route, order)
        if escalates and (second := self._stronger(route)):
            escalation = self._alone(second, replace(order, alternatives=0))
            plan = plan._replace(encoder=self._encoder_for(route), escalation=escalation)
        return plan

    def _stronger(self, route: Route) -> Route | None:
        """A pair that the strong model lacks, or translates anyway, is not escalated."""
        if self._strong and route.translates and route.source and route.target:
            with suppress(InputError):
                second = self._strong.route(route.source, route.target)
                return None if second == route else second
        return None

    def _alone(self, route: Route, order: Order) -> Plan:
        if not route.translates:
            return Plan(route, ())
        source = route.source or order.target
        team = self._team.resources(source, order.target)
        options = Options(split=order.split, memory=team.memory)
        if takes_formality(route):
            options["formality"] = order.formality
        if takes_instructions(route):
            options["instructions"] = f"{self._instructions}\n{order.instructions}".strip()
        if not route.prompts:
            options["alternatives"] = order.alternatives
        is_told_terms = takes_instructions(route) or not route.prompts
        if is_told_terms:
            options["glossary"] = order.glossary
        plan = self._planner.plan(route, options)
        first, *second = plan.settings
        terms = first.glossary
        if order.glossary and not is_told_terms:  # Its answers are still checked for them.
            terms = Glossary(order.glossary, primary(source), route.target)
        if team.glossary:
            terms = terms.over(team.glossary) if terms else team.glossary
        return plan._replace(
            settings=(replace(first, glossary=terms), *second),
            encoder=self._encoder_for(route) if self._check else None,
        )

    def _encoder_for(self, route: Route) -> Leg:
        assert self.encoder
        return Leg(self.encoder, LanguagePair(), route.source, route.target)


def with_context(plan: Plan, context: str, executor: Executor, caller: Caller) -> Plan:
    """A model that follows instructions is simply shown the context.

    Any other translates the context's last sentences, and then gets them as earlier ones.
    """
    if plan.escalation:
        plan = plan._replace(escalation=with_context(plan.escalation, context, executor, caller))
    text, settings = context[-_CONTEXT_CHARACTERS:], []
    if plan.route.prompts:
        return plan._replace(settings=tuple(replace(s, background=text) for s in plan.settings))
    for leg, own in zip(plan.route.legs, plan.settings, strict=True):
        plain = replace(own, alternatives=0, split=True, into_pivot=False)
        if plan.route.pivot:  # The glossary and memory are for the route, not for a leg.
            plain = replace(plain, glossary=None, memory=None)
        alone = Plan(Route(leg.source, leg.target, (leg,)), (plain,))
        [done] = executor.translate([text], alone, caller)
        sound = [each for each in done.translation.sentences if each.origin != "source"]
        earlier = tuple((each.source, each.text) for each in sound[-_CONTEXT_SENTENCES:])
        settings.append(replace(own, earlier=earlier))
        text = " ".join(translation for _, translation in earlier)
    return plan._replace(settings=tuple(settings))
