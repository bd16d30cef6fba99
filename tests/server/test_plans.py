"""What each model is told of a client's order, and what is escalated."""

import asyncio
from dataclasses import replace

import pytest
from support.endpoint import endpoint

from dragoman.backends.compute import Compute
from dragoman.errors import InputError
from dragoman.models.routing.choosing import router_of
from dragoman.runtime.executor import Executor
from dragoman.server.orders import Order
from dragoman.server.plans import Plans
from dragoman.server.service import Service
from dragoman.server.team import Team

UNUSED = "http://127.0.0.1:9/v1"  # Planning sends nothing.


def plans_of(model, strong=None, **settings):
    router = router_of([str(model)])
    return Plans(router, Team(router), strong=strong and router_of([str(strong)]), **settings)


def test_a_doubtful_text_is_escalated_with_all_that_the_strong_model_can_use(toys, random_encoder):
    with endpoint({"La casa es vieja.": "The house is old."}) as mock:
        plans = plans_of(toys[0], mock.model, instructions="Write for bankers.")
        service = Service(plans, Executor(Compute(), keeps_answers=False), 4)
        order = Order("es", "en", 2, formality="formal", context="Mira.")
        [answer] = asyncio.run(service.translate(["La casa es vieja."], order))
    assert (answer.translation.text, answer.translation.model) == ("The house is old.", "")
    assert all(each in mock.requests[0].prompt for each in ("bankers", "formally", "Mira."))


def test_a_pair_that_the_strong_model_lacks_or_has_anyway_is_not_escalated(toys, random_encoder):
    for plans in (plans_of(toys[0], toys[1]), plans_of(f"{UNUSED}#a", f"{UNUSED}#a")):
        assert not plans.plan(plans.offer.route("es", "en"), Order("es", "en")).escalation


def test_a_model_that_only_translates_refuses_demands_and_logs_nothing(caplog):
    plans = plans_of(f"{UNUSED}#milmmt", instructions="Be brief.")
    order = Order("en", "de", glossary={"a": "b"}, formality="formal", instructions="Be kind.")
    route = plans.offer.route("en", "de")
    [settings] = plans.plan(route, order).settings
    assert settings.glossary and not (settings.instructions or settings.formality or caplog.text)
    for demand in ("insists_on_formality", "insists_on_instructions"):
        with pytest.raises(InputError, match="the server's model from English into German cannot"):
            plans.plan(route, replace(order, **{demand: True}))
    plans.warn_of_unused()
    assert "--instructions" in caplog.text and not plans.offer.has_formality("de")
