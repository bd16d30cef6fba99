import asyncio

import pytest

import dragoman
from dragoman.backends import Compute
from dragoman.checkpoint.folder import WEIGHTS, ModelFolder
from dragoman.server.shelf import Shelf


def shelf(toys, room):
    size = (toys[0] / WEIGHTS).stat().st_size // 4
    return Shelf(list(map(ModelFolder.open, toys)), Compute(), int(room * size))


def test_regional_codes_map_to_what_a_model_has(toys):
    asked = {"pt-br": "pt", "zh": "zh-hans", "zh-tw": "zh-hant", "zh-hant": "zh-hant"}
    assert {code: shelf(toys, 2).way("en-us", code)[0].target for code in asked} == asked


def test_models_take_turns_within_the_budget_and_none_is_unloaded_in_use(toys):
    async def run():
        models, seen = shelf(toys, 1.5), []

        async def use(leg):
            async with models.using(leg):
                await asyncio.sleep(0.05)
                seen.append((leg.model, list(models.loaded)))

        await asyncio.wait_for(asyncio.gather(*map(use, models.way("es", "pt") * 3)), 60)
        return seen

    assert sorted(asyncio.run(run())) == [(0, [0])] * 3 + [(1, [1])] * 3
    with pytest.raises(dragoman.InputError, match="--max-memory"):
        shelf(toys, 0.5)
