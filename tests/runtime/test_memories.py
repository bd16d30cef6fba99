import pickle
from dataclasses import replace

import polib
import pytest

import dragoman
from dragoman.errors import InputError
from dragoman.memory import index, reading
from dragoman.memory.store import Memory, MemoryUnit
from dragoman.models.routing.choosing import find_route
from dragoman.runtime.messages import Work
from dragoman.runtime.plan import Planner
from dragoman.runtime.sent_memories import SentMemories
from dragoman.runtime.steps import LocalStep
from dragoman.workflows.review.paths import reviews_for


@pytest.fixture
def route(toy):
    return find_route([toy], "en", "de")


def test_later_memories_win_and_each_is_read_once(route, tmp_path, monkeypatch):
    reads, read = [], reading.read_memory
    monkeypatch.setattr(reading, "read_memory", lambda *how: reads.append(how[0]) or read(*how))
    (folder := tmp_path / "old").mkdir()
    (folder / "a.tsv").write_text("dog\tHund\ncat\tKatze\n")
    (file := tmp_path / "new.tsv").write_text("dog\tKöter\ncow\tKuh\n")
    planner, given = Planner(), [folder, str(file), Memory([MemoryUnit("cow", "Rind")]), Memory([])]

    def planned():
        return planner.plan(route, {"memory": given}).settings[0].memory

    assert planned() is planned() and reads == [folder, file]
    assert list(map(planned().exact, ["dog", "cat", "cow"])) == ["Köter", "Katze", "Rind"]
    (folder / "b.tsv").write_text("cat\tKater\n")
    assert planned().exact("cat") == "Kater" and reads == [folder, file, folder]
    with pytest.raises(InputError, match="memory cannot be"):
        planner.plan(route, {"memory": {"dog": "Hund"}})


@pytest.mark.parametrize("adapt", [False, True])
def test_the_index_is_built_with_the_plan_and_only_to_adapt(route, monkeypatch, adapt):
    built, build = [], index.Index.__init__
    monkeypatch.setattr(index.Index, "__init__", lambda *how: built.append(how) or build(*how))
    memory = Memory([MemoryUnit("dog", "Hund")])
    Planner().plan(route, {"memory": memory, "adapt": adapt})
    assert len(built) == adapt
    assert pickle.loads(pickle.dumps(memory)).near("dogs", 1) and len(built) == 1


def test_a_process_is_sent_a_memory_once(route):
    settings = Planner().plan(route, {}).settings[0]
    ours, theirs, sent = SentMemories(), SentMemories(), []
    for number in [0, 0, 1, 0, 2, 3, 4, 0, 1]:
        memory = Memory([MemoryUnit("dog", str(number))])
        packed = ours.packed(
            Work(None, LocalStep(None, replace(settings, memory=memory)), None, None)
        )
        sent += [number] if packed.step.settings.memory else []
        arrived = theirs.unpacked(pickle.loads(pickle.dumps(packed)))
        assert arrived.step.settings.memory.exact("dog") == str(number)
    assert sent == [0, 1, 2, 3, 4, 1]


def test_a_process_is_sent_a_glossary_once(route):
    planner, ours, theirs, sent = Planner(), SentMemories(), SentMemories(), []
    terms = [{"dog": "Hund"}, {"dog": "Köter"}]
    for each in terms * 2:
        settings = planner.plan(route, {"glossary": each}).settings[0]
        packed = ours.packed(Work(None, LocalStep(None, settings), None, None))
        sent.append(bool(packed.step.settings.glossary))
        assert (
            theirs.unpacked(pickle.loads(pickle.dumps(packed))).step.settings.glossary.entries
            == each
        )
    assert sent == [True, True, False, False]


def test_a_cluster_knows_a_memory_by_its_content(route, tmp_path):
    pytest.importorskip("ray")
    from dragoman.backends.compute import Compute
    from dragoman.cluster.translating import Cluster

    def shard(target):
        plan = Planner().plan(route, {"memory": Memory([MemoryUnit("dog", target)])})
        shards = Cluster("local", Compute())._shards(tmp_path, plan)  # noqa: SLF001
        shards.add(["dog"])
        shards.close()
        return shards.names

    assert shard("Hund") == shard("Hund") != shard("Köter")


def test_a_report_never_becomes_or_replaces_a_memory(tmp_path):
    (folder := tmp_path / "memory").mkdir()
    options = {"memory": [folder, file := tmp_path / "a.csv"]}
    file.write_text("dog,Hund\n")
    for report in (file, folder / "new.csv"):
        with pytest.raises(InputError, match="is an input"):
            reviews_for(report, ["de"], options)
    assert reviews_for(tmp_path / "memory.csv", ["de"], options)


def test_a_match_with_other_placeholders_gets_a_warning(toy):
    units = [
        MemoryUnit("Hi %s", "Hallo %d"),
        MemoryUnit("Bye {a}", "Tschüs"),
        MemoryUnit("{a} {b} x", "{b} {a} y"),
    ]
    units += [MemoryUnit("<b>Hi</b>", "<b>Hallo"), MemoryUnit("<none>", "<keine>")]
    translator = dragoman.load(toy, source="en", target="de")
    done = translator.translate([unit.source for unit in units], memory=Memory(units))
    assert [each.text for each in done] == [unit.target for unit in units]
    assert [each.warnings for each in done] == [
        ("in the memory's match, the source has %s, the translation %d",),
        ("in the memory's match, the translation lacks {a}",),
        (),
        ("in the memory's match, the translation lacks </b>",),
        (),
    ]


def test_a_catalogue_is_translated_by_itself_as_a_memory(toy, tmp_path):
    catalogue = polib.POFile()
    catalogue.metadata = {"Language": "de", "Plural-Forms": "nplurals=2; plural=n != 1;"}
    pairs = [("&Open", "Ö&ffnen"), ("Open", "Offen"), ("_Quit", "B_eenden"), ("E_dit", "_Ändern")]
    catalogue += [polib.POEntry(msgid=source, msgstr=target) for source, target in pairs]
    catalogue.append(polib.POEntry(msgctxt="sign", msgid="Open", msgstr="Geöffnet"))
    forms = {0: "Ein Schaf", 1: "%d Schafe"}
    catalogue.append(polib.POEntry(msgid="%d sheep", msgid_plural="%d sheep", msgstr_plural=forms))
    catalogue.save(memory := tmp_path / "memory.po")
    translator = dragoman.load(toy, source="en", target="de")
    report = translator.translate_file(memory, tmp_path / "out.po", memory=memory, overwrite=True)
    written = polib.pofile(tmp_path / "out.po")
    assert not report.warnings
    assert [(e.msgstr, e.msgstr_plural) for e in written] == [
        (e.msgstr, e.msgstr_plural) for e in catalogue
    ]
