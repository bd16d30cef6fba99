"""dragoman serve"""

from pathlib import Path
from typing import Annotated, Any

from dragoman.backends.compute import Compute
from dragoman.cli import flags
from dragoman.cli.command import Option
from dragoman.documents.core.document import MAX_BYTES
from dragoman.models import store
from dragoman.models.routing.endpoint import is_endpoint
from dragoman.models.routing.preference import Preference
from dragoman.models.routing.served import escalated_to, served_models
from dragoman.runtime.executor import Executor
from dragoman.server.extra import check_installed


def _setting(name: str, help: str, *aliases: str, **limits: Any) -> Any:
    variable = f"DRAGOMAN_{name.upper().replace('-', '_')}"
    return Option(*aliases, f"--{name}", envvar=variable, help=help, **limits)


def serve(
    model: Annotated[
        list[str] | None,
        _setting("model", "May be repeated. Default: all the fast ones that are installed.", "-m"),
    ] = None,
    catalogue: flags.Catalogue = None,
    quality: flags.Quality = None,
    host: Annotated[str, _setting("host", "0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, _setting("port", "0 takes any that is free.", min=0, max=65535)] = 5000,
    api_key: Annotated[list[str] | None, _setting("api-key", "May be repeated.")] = None,
    keys_file: Annotated[Path | None, _setting("keys-file", "A key on each line.")] = None,
    rate_limit: Annotated[
        int, _setting("rate-limit", "Requests a minute, by key or address; 0 is none.", min=0)
    ] = 0,
    cors: Annotated[
        list[str] | None, _setting("cors", "An origin whose pages may ask, *, or none.")
    ] = None,
    allowed_host: Annotated[
        list[str] | None, _setting("allowed-host", "A name that a proxy serves it under. Repeats.")
    ] = None,
    prefix: Annotated[str, _setting("prefix", "The path that a proxy serves it under.")] = "",
    max_memory: Annotated[int, _setting("max-memory", "For loaded models, in MB.", min=1)] = 4096,
    max_queue: Annotated[int, _setting("max-queue", "Requests in hand at once.", min=1)] = 256,
    max_upload: Annotated[int, _setting("max-upload", "In MiB.", min=1, max=MAX_BYTES >> 20)] = 20,
    keep_minutes: Annotated[
        float, _setting("keep-minutes", "How long a translated file is held.", min=0)
    ] = 30,
    timeout: Annotated[
        float, _setting("timeout", "Seconds for which a client may stall.", min=0.1, max=3600)
    ] = 20,
    glossaries: Annotated[
        Path | None, _setting("glossaries", "The folder for clients' glossaries.")
    ] = None,
    glossary: Annotated[
        list[Path] | None, _setting("glossary", "Terms for all clients. May be repeated.")
    ] = None,
    memory: Annotated[
        list[Path] | None, _setting("memory", "A translation memory for all. May be repeated.")
    ] = None,
    check: Annotated[bool, _setting("check", "Give every translation a second opinion.")] = False,
    instructions: Annotated[
        str, _setting("instructions", "What a strong model is told, before a client's own.")
    ] = "",
    escalate: Annotated[
        str | None,
        _setting("escalate", "A stronger model, or best, for what the first may get wrong."),
    ] = None,
    threads: Annotated[int | None, _setting("threads", "Default: all usable cores.")] = None,
    backend: flags.Backend = None,
    precision: flags.Precision = None,
    device: flags.Device = None,
) -> None:
    """Serve LibreTranslate's API, DeepL's, OpenAI's for speech, and a web page."""
    check_installed("the server")
    from dragoman.server import app
    from dragoman.server.access import read_keys
    from dragoman.server.plans import Plans
    from dragoman.server.recordings import Recordings
    from dragoman.server.service import Service
    from dragoman.server.settings import ServerSettings
    from dragoman.server.sites import read_hosts
    from dragoman.server.team import Team
    from dragoman.speech.choosing import has_speech, installed_model, require_speech, split

    keys = read_keys(api_key or [], keys_file, rate_limit)
    # With no key, any site that a colleague visits could read the team's translations, or spend
    # the operator's credit.
    asks_endpoint = any(map(is_endpoint, [*(model or []), escalate]))
    is_private = bool(glossary or memory or instructions or asks_endpoint)
    settings = ServerSettings(
        keys=keys,
        rate_limit=rate_limit,
        origins=[origin.rstrip("/") for origin in cors or [] if origin != "none"],
        open_to_pages=not cors and bool(keys or not is_private),
        allowed_hosts=read_hosts(allowed_host or []),
        prefix=f"/{prefix.strip('/')}".rstrip("/"),
        max_queue=max_queue,
        max_upload=max_upload << 20,
        keep_seconds=60 * keep_minutes,
        timeout=timeout,
        glossaries=glossaries or store.data_home() / "glossaries",
    )
    compute = Compute(backend, precision, device, threads)
    whisper, translators = split(model)
    router = served_models(translators, Preference(catalogue, quality))
    executor = Executor(compute, max_memory << 20, keeps_answers=False)
    if whisper := whisper or (None if model or not has_speech() else installed_model()):
        require_speech()
        executor.models.set_aside(whisper.name, executor.models.size(whisper))
    team = Team(router, glossary or [], memory or [])
    strong = escalated_to(escalate, router) if escalate else None
    plans = Plans(router, team, check, instructions, strong)
    service = Service(plans, executor, max_queue, Recordings(whisper, compute) if whisper else None)
    app.serve(service, settings, host, port)
