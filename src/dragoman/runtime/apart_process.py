"""The process in which `apart.py` has one call's texts translated."""

from dragoman.errors import DragomanError
from dragoman.runtime.child import Parent
from dragoman.runtime.executor import Executor


def main() -> None:
    parent = Parent()
    parent.give_way()
    compute, shared, texts, plan = parent.receive()
    parent.end_with_it()
    try:
        for finished in Executor(compute, shared=shared).translate(texts, plan):
            parent.send(finished)
    except DragomanError as error:
        parent.send(error)


if __name__ == "__main__":
    main()
