"""A replica as a process of its own, which maps the weights that its parent has loaded."""

from dragoman.backends.compute import Compute
from dragoman.pipeline.model import LoadedModel
from dragoman.runtime.child import Parent
from dragoman.runtime.messages import Assignment, Status, Work
from dragoman.runtime.replica import Replica
from dragoman.runtime.sent_memories import SentMemories

_INTERVAL = 0.25  # Seconds. Each report costs the parent time that no replica can take over.
_MOST_MODELS = 4


def main() -> None:
    parent, memories = Parent(), SentMemories()
    models: dict[object, LoadedModel] = {}  # The least recently used first.

    def model_for(work: Work) -> LoadedModel:
        key = work.batch_key.model, work.shared_weights
        model = models.pop(key, None) or LoadedModel(
            work.leg, Compute(threads=1), work.shared_weights
        )
        models[key] = model
        if len(models) > _MOST_MODELS:
            del models[next(iter(models))]
        return model.for_leg(work.leg)

    def exchange(status: Status) -> Assignment:
        parent.send(status)
        assignment: Assignment = parent.receive()
        for number, work in assignment.opened.items():
            assignment.opened[number] = memories.unpacked(work)._replace(model=model_for(work))
        return assignment

    Replica(_INTERVAL).run(exchange)


if __name__ == "__main__":
    main()
