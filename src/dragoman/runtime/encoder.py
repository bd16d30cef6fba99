"""Finds the encoder that gives the second opinion."""

from dragoman.checkpoint.config import LanguagePair
from dragoman.checkpoint.folder import Leg
from dragoman.checks.risk.opinion import ENCODER
from dragoman.errors import NetworkError, NotOnHubError, first_line
from dragoman.models.importers.resolve import resolve


def encoder_leg(source: str | None, target: str | None) -> Leg:
    """The encoder is downloaded when it is first asked for."""
    try:
        return Leg(resolve(ENCODER), LanguagePair(), source, target)
    except (NetworkError, NotOnHubError) as error:
        raise type(error)(
            f"the second opinion needs the encoder {ENCODER}, which is not installed and cannot "
            f"be downloaded ({first_line(error.__cause__ or error)}); try again later, or "
            "use `dragoman check --rules-only`, which needs no model"
        ) from error
