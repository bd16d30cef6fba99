"""Runs shards on Ray Data. They travel through Ray, so the nodes need no shared folder."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import Any

import msgspec

from dragoman.backends.compute import Compute
from dragoman.backends.cores import usable_cores
from dragoman.cluster.shards import Shards
from dragoman.errors import DragomanError, InputError, first_line
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.router import Route
from dragoman.progress import with_progress
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Plan
from dragoman.text.marked import Marked

LOCAL = "local"
_WAVE = 4096  # The most shards that are in Ray's memory at once.
log = logging.getLogger("dragoman")


@dataclass(frozen=True)
class Setup:
    """What a worker needs in order to find its route and load its models."""

    models: tuple[str, ...]
    source: str | None
    target: str | None
    compute: Compute


@contextmanager
def private_environment() -> Iterator[None]:
    """Sets the environment that keeps a local cluster's processes on this machine.

    Ray would listen on every interface. Even with its usage statistics off, it asks the clouds'
    metadata addresses where it is running; a proxy that refuses everything stops that.
    """
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        changes = {"http_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
        changes |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}
        changes |= {"RAY_USAGE_STATS_REPORT_URL": proxy}
        before = os.environ.copy()
        os.environ.update(changes)
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)


def check_ray() -> None:
    if not find_spec("ray"):
        raise InputError("--ray needs Ray; install Dragoman with its `ray` extra")


def run(shards: Shards, setup: Setup, plan: Plan, address: str) -> None:
    """Translates the unfinished shards. Ray repeats a shard whose worker dies."""
    names, total = shards.unfinished(), len(set(shards.names))
    if len(names) < total:
        log.warning("%d of %d shards are finished already", total - len(names), total)
    if not names:
        return
    with private_environment() if address == LOCAL else nullcontext():
        import ray

        local: dict[str, Any] = {"include_dashboard": False, "num_cpus": usable_cores()}
        settings = local if address == LOCAL else {}
        try:
            ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **settings)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise DragomanError(
                f"cannot reach Ray at {address} ({first_line(error)}); check the address"
            ) from None
        try:
            rows = _rows(names, shards, setup, plan)
            for row in with_progress(rows, "translating", len(names), "shards"):
                shards.finish(row["name"], row["data"])
        except ray.exceptions.RayError as error:
            cause = first_line(getattr(error, "cause", error))
            raise DragomanError(f"a node failed ({cause}); the same command continues") from None
        finally:
            ray.shutdown()


def _rows(names: list[str], shards: Shards, setup: Setup, plan: Plan) -> Iterator[Any]:
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.use_ray_tqdm = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    needs: dict[str, Any] = {
        "num_cpus": setup.compute.threads,
        "num_gpus": int(setup.compute.device == "cuda"),
    }
    shared = ray.put(plan)  # With its memory, the plan is too large to go with each task.
    for at in range(0, len(names), _WAVE):
        rows = [{"name": name, "data": shards.source(name)} for name in names[at : at + _WAVE]]
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows))
        yield from dataset.map(
            lambda row: _translate(row, setup, _fetched(shared)), **needs
        ).iter_rows()


def _translate(row: dict[str, Any], setup: Setup, plan: Plan) -> dict[str, Any]:
    texts = msgspec.json.decode(row["data"], type=list[str | Marked])
    route, executor = _prepared(setup)
    if plan.encoder:
        from dragoman.runtime.encoder import encoder_leg

        plan = plan._replace(encoder=encoder_leg(route.source, route.target))  # This node's own.
    done = list(executor.translate(texts, plan._replace(route=route)))
    return {"name": row["name"], "data": msgspec.json.encode(done)}


@lru_cache(1)
def _fetched(reference: Any) -> Plan:
    import ray

    plan: Plan = ray.get(reference)
    return plan


@lru_cache(1)
def _prepared(setup: Setup) -> tuple[Route, Executor]:
    return find_route(setup.models, setup.source, setup.target), Executor(setup.compute)
