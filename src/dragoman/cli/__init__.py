"""The command line."""

import gc
import os
import sys

from dragoman.errors import DragomanError, InputError, ModelError


def main() -> None:
    # NumPy's own threads would start by spinning on the cores that the engine is about to need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        # Importing makes many objects and no garbage, which the collector would search in vain.
        gc.disable()
        from dragoman.cli.app import run

        gc.freeze()
        gc.enable()
        run()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # Otherwise Python would complain at exit that it cannot flush stdout.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except DragomanError as error:
        _fail(str(error), 2 if isinstance(error, InputError | ModelError) else 1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}; check the path, its permissions and the disk", 1)
    except MemoryError:
        _fail("out of memory; try a smaller --batch-size, --beam or model", 1)
    finally:
        gc.freeze()  # The process is about to end, and need not search for garbage first.


def _fail(message: str, status: int) -> None:
    print("dragoman: error:", *message.splitlines(), file=sys.stderr)
    sys.exit(status)
