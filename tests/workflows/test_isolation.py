import os
import signal
import threading

import pytest
from support.documents import shout
from support.processes import children, is_running

from dragoman import InputError
from dragoman.documents import formats
from dragoman.documents.core.document import Reading
from dragoman.runtime.cancelling import CancelledError
from dragoman.workflows.documents import Files, OpenedHere
from dragoman.workflows.isolation import OpenedInChild, Readers

FILES = Files(formats.named("markdown").read, [b"# A *dog*\n", b"A cat.\n"], Reading("en", "de"))


def test_a_document_is_read_and_written_as_in_this_process():
    here, apart = OpenedHere(FILES), OpenedInChild(readers := Readers(1), None, FILES)
    assert apart.units == here.units
    translations = [[shout(unit.source) for unit in units] for units in here.units]
    assert (written := apart.write(translations)) == here.write(translations)
    assert [each.data for each in written] == [b"# A *DOG*\n", b"A CAT.\n"]
    with pytest.raises(InputError, match="line 1"):
        OpenedInChild(readers, None, FILES._replace(read=formats.named("json").read))


@pytest.mark.slow
def test_a_file_of_too_many_segments_is_refused():
    files = Files(formats.named("text").read, [b"dog\n\n" * 250_001], FILES.reading)
    with pytest.raises(InputError, match="over 250,000 segments"):
        OpenedInChild(Readers(1, seconds=600), None, files)


@pytest.mark.parametrize("cancels", [False, True])
def test_a_reader_that_does_not_answer_is_killed(cancels):
    before, readers = children(os.getpid()), Readers(1, seconds=60 if cancels else 3)
    units = OpenedInChild(readers, None, FILES).units
    [reader] = children(os.getpid()) - before
    os.kill(reader, signal.SIGSTOP)
    cancelled = threading.Event()
    threading.Timer(0.2 if cancels else 0, cancelled.set if cancels else int).start()
    with pytest.raises(CancelledError if cancels else InputError, match=r"cancelled|over 3 s"):
        OpenedInChild(readers, cancelled, FILES)
    assert not is_running(reader) and OpenedInChild(readers, None, FILES).units == units
