"""The language codes that clients are shown. The router knows only whole languages."""

from functools import cache

from dragoman.models.routing.router import Router, named_pairs, prompts_of, with_defaults
from dragoman.text.languages import closeness, language

# Clients choose among these, and DeepL's refuse the plain `en` and `pt` as a target.
_VARIANTS = {"en": ["en-gb", "en-us"], "pt": ["pt-br", "pt-pt"], "zh": ["zh-hans", "zh-hant"]}
_SAME_SCRIPT = 3  # The least `closeness` of a code that is written in the script asked for.
_WIDELY_WRITTEN = "en de fr es it pt nl pl ru tr ar zh ja ko".split()


def targets(router: Router) -> list[str]:
    return sorted({target for source in router.sources for target in router.targets(source)})


def usual_target(router: Router, source: str) -> str:
    """The target to start with. The first of the alphabet would often be Afrikaans."""
    served, (_, usual) = router.targets(source), with_defaults(source, None)
    return usual if usual in served else served[0]


@cache
def likely_sources(router: Router) -> list[str]:
    """The languages that detection favours. To favour all of a chat model's would favour none."""
    if not router.chat:
        return router.sources
    likely = {*_WIDELY_WRITTEN, *Router(router.folders).sources}
    return [code for code in router.sources if code in likely]


def variants(router: Router, code: str) -> list[str]:
    """Gives the variants of a language that are written in a script which some model names."""
    if not (known := _VARIANTS.get(language(code))):
        return []
    named = _named(router)
    return [each for each in known if any(closeness(n, each) >= _SAME_SCRIPT for n in named)]


@cache
def _named(router: Router) -> set[str]:
    named = {side for f in router.folders for pair in named_pairs(f.config) for side in pair}
    if router.chat:
        # A general model knows every variant, and a family those that it has names for.
        prompts = prompts_of(router.chat)
        trained = [*prompts.languages.split(), *prompts.names] if prompts.languages else []
        named.update(trained or (each for some in _VARIANTS.values() for each in some))
    return named
