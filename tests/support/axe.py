"""Checks a page's accessibility with axe-core, which `make test-slow` fetches into build/."""

from functools import cache

import pytest

from support import ROOT

_SCRIPT = ROOT / "build/npm/node_modules/axe-core/axe.min.js"
_RUN = "axe.run(document, {iframes: false, preload: false, resultTypes: ['violations']})"


@cache
def _source():
    if not _SCRIPT.exists():
        pytest.skip("needs axe-core; `make test-slow` fetches it where npm is installed")
    return _SCRIPT.read_text("utf-8")


def serious_violations(page):
    """A line for each element that breaks a serious or critical rule, in light or dark colours.

    The page is taken as it stands, with its frames.
    """
    found = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        for frame in page.frames:
            # Evaluated, since a page's content security policy may forbid a script element.
            if not frame.evaluate("'axe' in window"):
                frame.evaluate(f"() => {{ {_source()} }}")
            found += [
                f"{scheme}: {rule['id']} at {node['target']}: {node['failureSummary']}"
                for rule in frame.evaluate(_RUN)["violations"]
                for node in rule["nodes"]
                if node["impact"] in ("serious", "critical")
            ]
    return found
