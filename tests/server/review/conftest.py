from contextlib import ExitStack

import pytest
from support.review import on_thread


@pytest.fixture
def serve():
    """Serves a `Folder`'s project until the test ends, and gives the address with its token."""
    with ExitStack() as stack:
        yield lambda folder: stack.enter_context(on_thread(folder.project))
