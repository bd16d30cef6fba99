import os
import signal

import pytest
from hypothesis import settings
from support import T5_SMALL
from support.models import SPECS, save_ours

import dragoman
from dragoman.options import SearchOptions

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """No test touches the user's installed models."""
    os.environ["DRAGOMAN_HOME"] = str(path := tmp_path_factory.mktemp("home"))
    return path


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """The folder of a random model. What it writes is nonsense, but depends on the source."""

    def ends_sometimes(tensors):
        tensors["output_bias"][1] = 1.0

    search = SearchOptions(length_ratio=1, length_margin=4)
    path = tmp_path_factory.mktemp("toy")
    return save_ours(path, SPECS["marian"], ends_sometimes, search=search, window=64).path


@pytest.fixture(scope="session")
def t5(home):
    try:
        return dragoman.load(T5_SMALL, source="en", target="de")
    except dragoman.NetworkError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))
