"""What the directives of docutils, Sphinx and its common extensions hold."""

from typing import Literal

Kind = Literal["body", "titled", "named", "version", "data"]
"""
body: prose, which may begin on the directive's own line.
titled: a title, and prose below it.
named: an argument that stays, and prose below it.
version: a number, and prose after it.
data: code or data. Only options such as a caption are prose.
"""

_NAMES: dict[Kind, str] = {
    "body": """attention caution danger error hint important note tip warning seealso todo epigraph
        highlights pull-quote compound header footer hlist acks replace tabs tab-set tab-set-code
        grid-item glossary""",
    "titled": """admonition topic sidebar rubric contents centered table list-table flat-table
        csv-table tab group-tab tab-item dropdown card grid-item-card collapse details title""",
    "named": """figure only ifconfig container class cssclass rst-class grid div card-carousel
        toggle margin button-link button-ref module function method classmethod staticmethod
        attribute property data exception decorator decoratormethod type member macro var struct
        union enum enumerator option cmdoption envvar confval describe object event automodule
        autoclass autoexception autofunction autodecorator automethod autoattribute autoproperty
        autodata""",
    "version": """versionadded versionchanged versionremoved deprecated version-added
        version-changed version-removed version-deprecated""",
    "data": """code code-block sourcecode code-tab literalinclude parsed-literal math raw include
        image unicode date role default-role default-domain highlight index meta toctree sectnum
        section-numbering target-notes tabularcolumns productionlist currentmodule program
        sectionauthor moduleauthor codeauthor autosummary todolist doctest testcode testoutput
        testsetup testcleanup graphviz graph digraph inheritance-diagram mermaid uml plot ipython
        jupyter-execute prompt program-output command-output bibliography youtube video""",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_DOMAINS = {"py", "c", "cpp", "js", "rst", "std", "http"}

PLAIN_OPTIONS = {"alt", "img-alt", "link-alt", "synopsis", "description", "keywords"}
"""Options whose values are prose with no markup."""
MARKED_OPTIONS = {"caption", "subtitle"}

DATA_FIELDS = frozenset(
    """author authors organization address contact version revision date copyright license
    type rtype vartype ytype kwtype meta orphan tocdepth nosearch no-search nocomments
    tags category slug modified template""".split()
)
"""Fields whose names and bodies both stay. They are matched by their first word."""
PROSE_FIELDS = frozenset(
    """abstract dedication status param parameter arg argument key keyword kwarg kwparam raises
    raise except exception throws var ivar cvar returns return yields yield""".split()
)
"""Fields whose bodies are prose, but whose names are keywords and stay."""


def kind(name: str) -> Kind | None:
    domain, colon, _ = name.partition(":")
    return "named" if colon and domain in _DOMAINS else _KINDS.get(name)
