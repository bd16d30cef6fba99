"""Fits the weights of a memory's tokens, so that held-out translations become likeliest."""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.memory.adapt_data import trials
from dragoman.backends.compute import Compute
from dragoman.boundary import Rows
from dragoman.models.routing.choosing import find_route
from dragoman.pipeline.generate import adapt
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.prepare.normalise import normalise
from dragoman.pipeline.prepare.protect import Source
from dragoman.search.guide import LEVELS, levels
from dragoman.search.prediction import id_table

_BATCH, _EPOCHS = 64, 12


class Line(NamedTuple):
    source: list[int]
    reference: list[int]
    places: adapt.Places


class Batch(NamedTuple):
    """A candidate is one of a line's ids at one step."""

    features: torch.Tensor
    weight_of_place: torch.Tensor
    candidate_of_place: torch.Tensor
    log_probs: torch.Tensor
    reused: torch.Tensor
    step_of_candidate: torch.Tensor
    is_reference: torch.Tensor
    reference_log_probs: torch.Tensor


def lines_of(model: LoadedModel, memory, pairs) -> Iterator[Line]:
    adapter = adapt.Adapter(model, memory)
    for source, reference in pairs:
        text = normalise(source, model, None).text
        masked = Source.read(text, model, None, False).mask(model, strict=False)
        for stand_in, span in masked.hidden.items():
            reference = reference.replace(span, stand_in, 1)
        if places := adapter.places(text, masked, adapter.examples(text)):
            yield Line(model.source_ids(masked.text), model.target_ids(reference), places)


def batch_of(model: LoadedModel, lines: list[Line]) -> Batch:
    """Runs the model along each reference."""
    lines.sort(key=lambda line: -len(line.reference))
    decoding = model.backend.start()
    slots = np.array(decoding.add([line.source for line in lines]), np.int32)
    distinct = [np.unique(line.places.tokens, return_inverse=True) for line in lines]
    firsts = np.cumsum([0, *(len(line.places.tokens) for line in lines)])
    columns, candidates, steps = [], 0, 0
    for t in range(len(lines[0].reference)):
        live = [line for line in lines if len(line.reference) > t]
        last = [line.reference[t - 1] if t else model.config.tokenizer.start_id for line in live]
        wanted = {r: [line.reference[t], *distinct[r][0]] for r, line in enumerate(live)}
        parents = np.arange(len(live), dtype=np.int32) if t else np.full(len(live), -1, np.int32)
        rows = Rows(
            slots[: len(live)],
            parents,
            np.array(last, np.int32),
            wanted=id_table(len(live), wanted),
            shortlisted=np.ones(len(live), bool),
        )
        for row, log_probs in enumerate(decoding.step(rows, 1).wanted):
            (ids, inverse), (_, reference, places) = distinct[row], lines[row]
            at = firsts[row] + np.arange(len(inverse))
            columns.append(
                (
                    at * LEVELS + levels(places.before, reference[:t]),
                    candidates + inverse,
                    log_probs[1 : 1 + len(ids)],
                    np.isin(ids, reference[:t]),
                    np.full(len(ids), steps),
                    ids == reference[t],
                    log_probs[:1],
                )
            )
            candidates, steps = candidates + len(ids), steps + 1
    tables = [[line.places.features for line in lines], *zip(*columns, strict=True)]
    return Batch(*(torch.tensor(np.concatenate(table)) for table in tables))


def loss(batch: Batch, table: torch.Tensor, power: torch.Tensor, log_reuse: torch.Tensor):
    """By how much the guide lowers the log-probability of a reference's token, on average."""
    weights = (batch.features @ table).clamp(max=12).exp().view(-1)[batch.weight_of_place]
    lifts = torch.zeros(len(batch.log_probs)).index_add(0, batch.candidate_of_place, weights)
    lifts = lifts * (power * batch.log_probs + log_reuse * batch.reused).exp()
    own, by_step = batch.reference_log_probs, torch.zeros(len(batch.reference_log_probs))
    total = by_step.index_add(0, batch.step_of_candidate, lifts)
    lifted = by_step.index_add(0, batch.step_of_candidate, lifts * batch.is_reference)
    return (total.log1p() + own - (own.exp() + lifted + 1e-30).log()).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="The folder of corpora")
    parser.add_argument("-m", "--model", default="google-t5/t5-small")
    parser.add_argument(
        "-o", "--out", type=Path, required=True, help="The adapt.toml of its folder"
    )
    arguments, batches = parser.parse_args(), []
    torch.set_num_threads(1)
    by_target: dict[str, tuple[LoadedModel, list[Line]]] = {}
    for _, target, memory, pairs in trials(arguments.data, fitting=True):
        if target not in by_target:
            [step] = find_route([arguments.model], "en", target).legs
            by_target[target] = LoadedModel(step, Compute(threads=1)), []
        model, lines = by_target[target]
        lines += lines_of(model, memory, pairs)
    for model, lines in by_target.values():
        random.Random(0).shuffle(lines)
        batches += (batch_of(model, lines[at : at + _BATCH]) for at in range(0, len(lines), _BATCH))

    table = torch.zeros(len(adapt.FEATURES), LEVELS)
    table[-1] = -4
    parameters = [each.requires_grad_() for each in (table, torch.tensor(0.5), torch.tensor(-1.0))]
    optimiser = torch.optim.Adam(parameters, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 0.06, _EPOCHS * len(batches), pct_start=0.1, cycle_momentum=False
    )
    for epoch in range(_EPOCHS):
        random.Random(epoch).shuffle(batches)
        for batch in batches:
            optimiser.zero_grad()
            loss(batch, *parameters).backward()
            optimiser.step()
            schedule.step()
    print(f"gain for a token: {-np.mean([loss(b, *parameters).item() for b in batches]):.3f} nats")
    rows = (
        f"{name} = [{', '.join(f'{value:.2f}' for value in row)}]\n"
        for name, row in zip(adapt.FEATURES, table.tolist(), strict=True)
    )
    arguments.out.write_text(
        "# Written by benchmarks/memory/fit_adapt.py. docs/memory.md explains it.\n\n"
        f"power = {parameters[1].item():.2f}\nreuse = {parameters[2].exp().item():.2f}\n\n"
        "# For a token after 0, 1, 2 or 3 equal ones, and for the first token.\n"
        f"[factors]\n{''.join(rows)}"
    )


if __name__ == "__main__":
    main()
