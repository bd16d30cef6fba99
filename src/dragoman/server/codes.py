"""The language codes that clients are shown. The router knows only whole languages."""

from functools import cache

from dragoman.models.routing.router import Router, named_pairs
from dragoman.text.languages import closeness, language

# Clients choose among these, and DeepL's refuse the plain `en` and `pt` as a target.
_VARIANTS = {"en": ["en-gb", "en-us"], "pt": ["pt-br", "pt-pt"], "zh": ["zh-hans", "zh-hant"]}
_SAME_SCRIPT = 3  # The least `closeness` of a code that is written in the script asked for.


def targets(router: Router) -> list[str]:
    return sorted({target for source in router.sources for target in router.targets(source)})


def variants(router: Router, code: str) -> list[str]:
    """Gives the variants of a language that are written in a script which some model names."""
    if not (known := _VARIANTS.get(language(code))):
        return []
    named = _named(router)
    return [each for each in known if any(closeness(n, each) >= _SAME_SCRIPT for n in named)]


@cache
def _named(router: Router) -> set[str]:
    return {side for f in router.folders for pair in named_pairs(f.config) for side in pair}
