"""The parts of the pipeline, set up as a call would."""

from dragoman.backends.compute import Compute
from dragoman.checkpoint.folder import Leg
from dragoman.models.importers.resolve import resolve
from dragoman.models.routing.choosing import find_route
from dragoman.pipeline.model import LoadedModel
from dragoman.pipeline.sentence import SentenceTranslator
from dragoman.runtime.plan import Planner


def open_model(name, source=None, target=None, **compute):
    return LoadedModel(*find_route([name], source, target).legs, Compute(**compute))


def open_encoder(name, **compute):
    folder = resolve(name)
    return LoadedModel(Leg(folder, folder.config.routes[0], None, None), Compute(**compute))


def sentence_translator(model, **options):
    route = find_route([model.folder.path], model.source, model.target)
    return SentenceTranslator(model, *Planner().plan(route, options).settings)
