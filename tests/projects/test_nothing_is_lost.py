"""Random edits, syncs, reverts and merges in git. All that people wrote survives each."""

import itertools
import os
import random
import re
import subprocess

import pytest
from support.catalogues import FORMATS
from support.projects import Folder, write

from dragoman.projects import status

PAGES = {
    "md": lambda pairs: "\n".join(f"{'## ' if key < 'kc' else ''}{text}\n" for key, text in pairs),
    "html": lambda pairs: "".join(f"<p>{text}</p>\n" for _, text in pairs),
    "rst": lambda pairs: "\n".join(f"{text}\n" for _, text in pairs),
    "txt": lambda pairs: "\n".join(f"{text}\n" for _, text in pairs),
}
SOURCES = FORMATS | PAGES
SEEDS = range(int(os.environ.get("DRAGOMAN_TEST_SEEDS", "2")))
DRAFT = re.compile(r"\b[A-Z]{4,} [A-Z]{4,}(?: [A-Z]{4,})*")


class History:
    def __init__(self, root, suffix, seed):
        self.rng, self.suffix = random.Random(f"{suffix}{seed}"), suffix
        self.numbers, self.written = itertools.count(), set()
        self.pairs = [self.pair() for _ in range(7)]
        self.versions = []
        self.folder = Folder(root, f"en.{suffix}")
        self.write_source()
        self.folder.sync()

    def word(self):
        return "".join(self.rng.choice("bdfgklmnprst") + self.rng.choice("aeiou") for _ in range(3))

    def pair(self):
        return f"k{self.word()}", f"{self.word().title()} {self.word()}"

    def write_source(self):
        self.versions.append(self.pairs[:])
        write(self.folder.source, SOURCES[self.suffix](self.pairs))

    def edit_source(self):
        rng, pairs = self.rng, self.pairs
        at, (new_key, new_text) = rng.randrange(len(pairs)), self.pair()
        key, text = pairs[at]
        kind = rng.choice(
            ["add", "remove", "reword", "extend", "punctuate", "rename", "move", "revert"]
        )
        if kind == "add":
            pairs.insert(at, (new_key, new_text))
        elif kind == "remove" and len(pairs) > 4:
            del pairs[at]
        elif kind == "move":
            pairs.insert(rng.randrange(len(pairs)), pairs.pop(at))
        elif kind == "revert":
            self.pairs = rng.choice(self.versions)[:]
        else:
            texts = {"reword": new_text, "extend": f"{text} {self.word()}", "punctuate": f"{text}!"}
            pairs[at] = new_key if kind == "rename" else key, texts.get(kind, text)
        self.write_source()

    def edit_translation(self):
        if not (drafts := DRAFT.findall(self.folder.text)):
            return
        own = f"Handarbeit{next(self.numbers)}x"
        is_split = self.suffix in PAGES and self.rng.random() < 0.3
        joint = "</p>\n<p>" if self.suffix == "html" else "\n\n"
        self.folder.correct(
            self.rng.choice(drafts), f"{own} eins{joint}{own}zwei" if is_split else own
        )
        self.written |= {own, f"{own}zwei"} if is_split else {own}

    def step(self):
        kind = self.rng.choice(["source"] * 3 + ["translation"] * 3 + ["sync"] * 3 + ["other"])
        if kind == "source":
            self.edit_source()
        elif kind == "translation":
            self.edit_translation()
        elif kind == "sync":
            self.folder.sync()
        elif self.rng.random() < 0.5:
            self.folder.sync(**{self.rng.choice(["redo", "prune", "accept"]): True})
        else:
            status.approve(self.folder.project, [], [])
        self.check()

    def check(self):
        kept = self.folder.text + self.folder.lock.read_text()
        assert {text for text in self.written if text not in kept} == set()

    def git(self, *arguments, check=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, *arguments]
        return subprocess.run(command, cwd=self.folder.root, check=check, capture_output=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Work")

    def branch_and_merge(self):
        """Developers change the source on one branch, and translators work on the other."""
        self.commit()
        base = self.pairs[:]
        self.git("checkout", "-B", "topic")
        for _ in range(2):
            self.edit_source()
        self.folder.sync()
        self.commit()
        theirs, self.pairs = self.pairs, base
        self.git("checkout", "main")
        self.edit_translation()
        if self.rng.random() < 0.7:
            self.folder.sync()
        self.commit()
        self.pairs = theirs
        if self.git("merge", "--no-edit", "topic", check=False).returncode:
            assert "merge conflict" in self.folder.attempt().failures[0]
            # People resolve a translation's conflict by taking the translators' file.
            self.git("checkout", "--ours", self.folder.target.name)
            self.commit()
        self.folder.sync()
        self.check()


@pytest.mark.parametrize("suffix", SOURCES)
@pytest.mark.parametrize("seed", SEEDS)
def test_every_text_of_a_person_s_is_in_the_file_or_the_state(tmp_path, suffix, seed):
    history = History(tmp_path, suffix, seed)
    write(tmp_path / ".gitattributes", "dragoman.lock merge=union\n")
    history.git("init", "-b", "main")
    history.folder.snapshot = lambda: (history.folder.text, history.folder.lock.read_bytes())
    for _ in range(3):
        for _ in range(8):
            history.step()
        history.branch_and_merge()
    assert "missing" not in history.folder.states()
