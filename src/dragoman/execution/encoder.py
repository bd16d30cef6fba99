"""Finds the encoder that gives the second opinion."""

from dragoman.checkpoint.config import LanguagePair
from dragoman.checkpoint.folder import Step
from dragoman.checks.opinion import ENCODER
from dragoman.errors import NetworkError, NotOnHubError, first_line
from dragoman.importers.resolve import resolve


def encoder_step(source: str | None, target: str | None) -> Step:
    """It is downloaded when it is first asked for."""
    try:
        return Step(resolve(ENCODER), LanguagePair(), source, target)
    except (NetworkError, NotOnHubError) as error:
        raise type(error)(
            f"the second opinion needs the encoder {ENCODER}, which is not installed and cannot "
            f"be downloaded ({first_line(error.__cause__ or error)}); try again later, or "
            "use `dragoman check --rules-only`, which needs no model"
        ) from error
