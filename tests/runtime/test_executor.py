import gc
import os
import shutil
import signal
import subprocess
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from support import DRAGOMAN
from support.models import SPECS, save_ours, sentences
from support.processes import children, is_running
from support.server import wait_for

import dragoman
from dragoman.backends.compute import Compute
from dragoman.backends.native_search import NativeSearch
from dragoman.checkpoint.config import LanguagePair
from dragoman.models.routing.choosing import find_route
from dragoman.options import SearchOptions
from dragoman.pipeline.text import TextJob
from dragoman.runtime import executor, parts
from dragoman.runtime.cancelling import CancelledError
from dragoman.runtime.executor import Caller, Executor
from dragoman.runtime.plan import Planner

TEXTS = [f"<b>A</b> {text}" if i % 9 == 0 else text for i, text in enumerate(sentences(2400))]


def plan(*models, source=None, target=None, **options):
    return Planner().plan(find_route(models, source, target), {"beam": 2} | options)


def whole(translations):
    """With the sentences' records, which equality leaves out."""
    return list(map(asdict, translations))


@pytest.fixture(scope="module")
def expected(toy):
    return whole(dragoman.load(toy, threads=1).translate(TEXTS, beam=2, guard=False))


def test_replicas_in_threads_and_processes_give_the_same(toy, expected, monkeypatch):
    before = children(os.getpid())
    done = dragoman.load(toy, threads=3).translate(TEXTS, beam=2, guard=False)
    assert len(children(os.getpid()) - before) == 2 and whole(done) == expected

    monkeypatch.setattr(executor, "_SMALL_MODEL", 0)
    before = children(os.getpid())
    done = dragoman.load(toy, threads=2).translate(TEXTS[:500], beam=2, guard=False)
    assert not children(os.getpid()) - before and whole(done) == expected[:500]


def test_processes_alone_place_tags_and_pass_errors_on(toy, monkeypatch):
    texts = [*TEXTS[:70], "<b>" * 200 + "dog" + "</b>" * 200]
    expected = dragoman.load(toy, threads=1).translate(texts[:-1], beam=1)
    monkeypatch.setattr(executor, "MOST_THREADS", 0)
    monkeypatch.setattr(executor, "_SMALL_MODEL", 0)
    monkeypatch.setattr("dragoman.runtime.run._WORTH_A_PROCESS", 0)
    found = []
    with pytest.raises(dragoman.InputError, match="nested"):
        found.extend(dragoman.load(toy, threads=2).stream(texts, beam=1))
    assert whole(found) == whole(expected)


@pytest.mark.parametrize("batch_size", [5, 40])
def test_the_batch_size_is_the_total_in_flight(toy, monkeypatch, batch_size):
    sizes, totals, step = {}, [], NativeSearch.step

    def counted(self):
        sizes[self] = len(self)
        totals.append(sum(map(len, list(sizes))))
        return step(self)

    monkeypatch.setattr(executor, "_SMALL_MODEL", 0)
    monkeypatch.setattr(NativeSearch, "step", counted)
    dragoman.load(toy, threads=2).translate(TEXTS[:300], batch_size=batch_size, guard=False)
    assert 0.6 * batch_size < max(totals) <= batch_size


def without_waiting(runner, texts, planned):
    done = threading.Event()
    with runner.started(texts, planned, 1, done.set) as results:
        return list(results) if results and done.wait(60) else None


def test_texts_that_no_thread_waits_for_give_the_same(toy):
    runner, planned = Executor(Compute(threads=2)), plan(toy, alternatives=1)
    assert without_waiting(runner, TEXTS[:1], planned) is None and not runner.models.loaded
    expected = [asdict(each.translation) for each in runner.translate(TEXTS[:30], planned)]
    for count in (1, 30):
        found = without_waiting(runner, TEXTS[:count], planned)
        assert [asdict(each.translation) for each in found] == expected[:count]
    assert without_waiting(runner, TEXTS[:1], planned._replace(escalation=planned)) is None
    with pytest.raises(dragoman.InputError, match="nested"):
        without_waiting(runner, [TEXTS[1], "<b>" * 200 + "dog" + "</b>" * 200], planned)


def test_leaving_started_texts_ends_their_work_and_frees_their_model(toy, tmp_path):
    first, second = plan(toy), plan(shutil.copytree(toy, tmp_path / "copy"))
    size = Executor(Compute()).models.size(first.route.legs[0].folder)
    runner, done = Executor(Compute(threads=1), budget=size), threading.Event()
    runner.load(first.route.legs[0])
    with runner.started(TEXTS * 20, first, 1, done.set):
        wait_for(lambda: runner.in_flight)
    wait_for(lambda: not runner.in_flight)
    assert not done.is_set() and list(runner.translate(TEXTS[:1], second))
    assert without_waiting(runner, TEXTS[:1], first) is None


def test_an_unloaded_model_is_freed_before_the_next_is_loaded(toy, tmp_path):
    legs = [plan(each).route.legs[0] for each in (toy, shutil.copytree(toy, tmp_path / "copy"))]
    runner = Executor(Compute(), budget=Executor(Compute()).models.size(legs[0].folder))
    model = runner.load(legs[0])
    model.kept["a stage's work"], weights = model, weakref.ref(model.backend)
    del model
    gc.disable()
    try:
        runner.load(legs[1])
        assert weights() is None
    finally:
        gc.enable()


def test_a_long_text_in_parts_is_as_it_would_be_whole(toy, monkeypatch):
    text, translator = "\n".join(sentences(300)) + " ", dragoman.load(toy, threads=2)
    assert len(parts.cut(text, plan(toy))) > 2
    in_parts = translator.translate(text, alternatives=1, guard=False)
    monkeypatch.setattr(parts, "_PART", len(text))
    assert asdict(in_parts) == asdict(translator.translate(text, alternatives=1, guard=False))


@pytest.mark.parametrize("how", ["a replica is killed", "Ctrl-C", "the command is killed"])
def test_no_line_is_lost_or_doubled_and_no_process_is_left(toy, expected, tmp_path, how):
    (tmp_path / "in").write_text("".join(f"{text}\n" for text in TEXTS * 2))
    command = [*DRAGOMAN, "translate", "-m", toy, "--threads=3", "--beam=2", "--no-guard"]
    with (tmp_path / "in").open() as stdin, (tmp_path / "err").open("w") as stderr:
        process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=stderr)
    with process:
        lines = [process.stdout.readline() for _ in range(2000)]
        replicas = children(process.pid)
        assert len(replicas) == 2
        if how == "a replica is killed":
            os.kill(min(replicas), signal.SIGKILL)
        else:
            process.send_signal(signal.SIGINT if how == "Ctrl-C" else signal.SIGKILL)
        lines += process.stdout.readlines()
    messages = (tmp_path / "err").read_text()
    assert "Traceback" not in messages
    if how == "a replica is killed":
        assert process.returncode == 0 and "the others take over" in messages
        assert [line.decode()[:-1] for line in lines] == [each["text"] for each in expected] * 2
    wait_for(
        lambda: not any(map(is_running, replicas)), 10 if how == "the command is killed" else 0
    )


def test_a_failure_in_a_thread_is_an_error_and_the_next_call_works(toy, monkeypatch):
    translator = dragoman.load(toy, threads=2)
    expected = translator.translate("The dog.")
    for broken, name in ((NativeSearch, "step"), (TextJob, "jobs")):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(broken, name, lambda self: 1 / 0)
            translator.translate(TEXTS[:50])
        assert translator.translate("The dog.") == expected


@pytest.mark.parametrize("urgency", [0, 1])
def test_urgent_work_overtakes_and_cancelled_work_ends(toy, urgency):
    runner, cancelled = Executor(Compute(threads=1)), threading.Event()
    caller = Caller(urgency=urgency, cancelled=cancelled)
    endless = runner.translate(iter(lambda: TEXTS[1], None), plan(toy), caller)
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(lambda: sum(1 for _ in endless))
        wait_for(lambda: runner.in_flight)
        [done] = runner.translate(["The dog."], plan(toy), Caller(urgency=urgency + 1))
        assert done.translation == dragoman.load(toy).translate("The dog.", beam=2)
        cancelled.set()
        assert isinstance(slow.exception(60), CancelledError)
    wait_for(lambda: not runner.in_flight, 10)


def test_models_take_turns_within_the_budget(tmp_path):
    def save(*pair):
        search, routes = SearchOptions(length_ratio=1, length_margin=4), (LanguagePair(*pair),)
        return save_ours(tmp_path / pair[0], SPECS["marian"], search=search, routes=routes)

    folders, seen = [save("es", "en"), save("en", "pt")], set()
    pivot = plan(*(folder.path for folder in folders), source="es", target="pt", guard=False)
    roomy = Executor(Compute(threads=1))
    tight = Executor(Compute(threads=1), int(1.5 * roomy.models.size(folders[0])))

    def translate(runner):
        done = list(runner.translate(TEXTS[1:9], pivot))
        seen.add(len(runner.models.loaded))
        return done

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(translate, [tight] * 4))
    assert seen <= {0, 1} and results == [translate(roomy)] * 4


def test_a_glossary_or_memory_is_read_once_until_it_changes(toy, tmp_path, monkeypatch):
    from dragoman.memory import reading

    reads, read = [], reading.read_memory
    monkeypatch.setattr(reading, "read_memory", lambda *how: reads.append(how) or read(*how))
    translator, memory = dragoman.load(toy, source="en", target="de"), tmp_path / "memory.tsv"
    for count, target in enumerate(["Hund", "Köter"], 1):
        memory.write_text(f"dog\t{target}\n")
        for _ in range(3):
            [sentence] = translator.translate("dog", memory=memory).sentences
            assert (sentence.text, sentence.origin, len(reads)) == (target, "memory", count)

    (tmp_path / "terms.csv").write_text("dog,Köter\n", encoding="windows-1252")
    planner, route = Planner(), find_route([toy], "en", "de")
    for given in (tmp_path / "terms.csv", terms := {"dog": "Köter"}):
        first, second = (planner.plan(route, {"glossary": given}, "windows-1252") for _ in range(2))
        assert first.settings[0].glossary is second.settings[0].glossary
        assert first.settings[0].glossary.entries == {"dog": "Köter"}
    terms["cat"] = "Katze"
    assert planner.plan(route, {"glossary": terms}).settings[0].glossary.entries == terms
