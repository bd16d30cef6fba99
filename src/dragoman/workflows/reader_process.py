"""The process in which `isolation.py` has documents read and written."""

import faulthandler

from dragoman.errors import InputError
from dragoman.runtime.child import Parent


def main() -> None:
    parent = Parent()
    parent.give_way()
    while True:
        _answer(parent)


def _answer(parent: Parent) -> None:
    work, limit = parent.receive()
    # The parent keeps the time. This ends the process even if the parent was killed.
    faulthandler.dump_traceback_later(limit + 5, exit=True)
    try:
        parent.send(work())
    except InputError as error:
        parent.send(error)
    faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
