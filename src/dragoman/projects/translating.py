"""Translates what is due. Nothing here is loaded by a run that has nothing to translate."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, cast

from dragoman.backends.compute import Compute
from dragoman.memory.store import Memory
from dragoman.models.routing.choosing import find_route
from dragoman.models.routing.router import Route
from dragoman.projects.config import Project
from dragoman.projects.guidance import guidance
from dragoman.projects.terms import check_sharing, chosen, instructions_for, located, memories_for
from dragoman.projects.update import KnownTranslation
from dragoman.runtime.executor import Executor
from dragoman.runtime.plan import Options, Planner
from dragoman.runtime.usage import Usage
from dragoman.text.address import prevailing
from dragoman.text.house_style import house_style
from dragoman.text.languages import normalise
from dragoman.text.marked import Marked
from dragoman.text.typography import HouseStyle
from dragoman.workflows.documents import Draft, showing_progress, translate_segments

_LABEL_WORDS = 3


def _marked_if_ambiguous(text: Marked) -> Marked:
    """ "Post" may be a noun under one key and a verb under another. A strong model can tell."""
    brief = text.brief
    if brief and brief.kind == "message" and (brief.note or len(text.text.split()) <= _LABEL_WORDS):
        return text._replace(brief=brief._replace(is_ambiguous=True))
    return text


class ProjectTranslator:
    def __init__(
        self, project: Project, options: Mapping[str, Any], compute: Compute, usage: Usage
    ) -> None:
        self._project, self._options, self._compute, self._usage = project, options, compute, usage

    def __call__(
        self, texts: Sequence[Marked], source: str, language: str, pairs: Sequence[KnownTranslation]
    ) -> Iterator[Draft]:
        project = self._project
        route = find_route(project.models, source, language, project.preference)
        check_sharing(project, source)
        if route.prompts or project.escalate:
            # An unread draft may be a weak model's, and would teach a strong one its errors.
            pairs = [pair for pair in pairs if not pair.is_machine]
        options = self.options(texts, source, language, pairs)
        planner = Planner()
        options["typography"] = self._house_style(planner, route, language, pairs)
        plan = planner.plan(route, options, project.files[0].encoding)
        if not chosen(project.formality, language):
            plan = plan.with_matches_in_any_form()
        if not plan.uses_briefs:
            for_files = (text.brief.instructions for text in texts if text.brief)
            planner.check_instructions(route, next(filter(None, for_files), ""))
            texts = [text._replace(brief=None) for text in texts]
        else:
            known = {pair.source for pair in pairs}
            texts = [_marked_if_ambiguous(text) if text.text in known else text for text in texts]
        # An executor of its own lets go of one language's models before the next one's load.
        executor = Executor(self._compute, usage=self._usage)
        translate = showing_progress(partial(executor.translate, plan=plan), language)
        return translate_segments(texts, translate, reuse=not plan.has_context)

    def _house_style(
        self, planner: Planner, route: Route, language: str, pairs: Sequence[KnownTranslation]
    ) -> HouseStyle | bool:
        """People's translations in the project count first, and then those of its memories."""
        if self._options.get("typography") is False:
            return False
        project = self._project
        memory = planner.memory(memories_for(project, language), route, project.files[0].encoding)
        people = ((pair.source, pair.target) for pair in pairs if not pair.is_machine)
        return house_style(people, route.target).over(planner.house_style(memory, route))

    def options(
        self, texts: Sequence[Marked], source: str, language: str, pairs: Sequence[KnownTranslation]
    ) -> Options:
        project, code = self._project, normalise(language)
        machine, people = guidance(pairs, {text.text for text in texts}, source, code)
        # Later memories win. What a person wrote in the project is theirs, whatever the options.
        first = [Memory(machine)] if machine else []
        last = [Memory(people, is_final=True)] if people else []
        memory = [*first, *memories_for(project, language), *last]
        formality = chosen(project.formality, language)
        for is_machine in (False, True):
            own = (pair.target for pair in pairs if pair.is_machine == is_machine)
            formality = formality or prevailing(own, code)
        glossary = located(chosen(project.glossary, language), language)
        own_options = {
            "memory": memory or None,
            "formality": formality,
            "glossary": glossary,
            "instructions": instructions_for(project.instructions, language),
            "escalate": project.escalate,
        }
        return cast(Options, {**self._options, **own_options})
