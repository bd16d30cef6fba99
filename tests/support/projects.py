"""Syncs small projects with a stand-in for the model."""

from dragoman.projects.answering import planned
from dragoman.projects.config import FileSet, Project
from dragoman.projects.run import run
from dragoman.projects.workspace import Workspace
from dragoman.workflows.review.checked import Checked
from support.documents import shout


class Folder:
    """A project of one file or folder. The stand-in writes capitals, and warns of "doubt"."""

    def __init__(self, root, name, content=None, out=None, languages=("de",), **files):
        self.root, self.source, self.lock = root, root / name, root / "dragoman.lock"
        out = out or "{lang}" + self.source.suffix.replace(".pot", ".po")
        self.target = root / out.replace("{lang}", languages[0])
        self.project = Project([FileSet(self.source, root / out, **files)], languages, self.lock)
        self.model = shout
        if content is not None:
            write(self.source, content)

    def _translate(self, texts, source, language, pairs):
        self.asked += [text.text for text in texts]
        self.pairs = pairs
        for text in texts:
            reason = "a doubt" * ("doubt" in text.text)
            checked = Checked(text.text, self.model(text).text, review=bool(reason), reason=reason)
            yield self.model(text), checked, frozenset(["model"])

    def attempt(self, **how):
        self.asked, self.pairs = [], []
        return run(self.project, self._translate, **how)

    def sync(self, **how):
        """It also checks that nothing fails, and that the next run has nothing to do."""
        outcome = self.attempt(**how)
        assert not outcome.failures, outcome.failures
        asked, pairs, before = self.asked, self.pairs, self.snapshot()
        again = self.attempt()
        assert (again.failures, again.due, self.asked) == ([], False, [])
        assert self.snapshot() == before
        assert [each.where for each in again.review] == [each.where for each in outcome.review]
        self.asked, self.pairs = asked, pairs
        return outcome

    def refused(self, *words):
        before = self.target.read_bytes()
        [failure] = self.attempt().failures
        assert all(word in failure for word in (self.target.name, *words)), failure
        assert self.target.read_bytes() == before

    def rows(self):
        return [row for update in planned(Workspace(self.project)) for row in update.rows()]

    def states(self):
        return {row.state for row in self.rows()}

    def snapshot(self):
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    @property
    def text(self):
        return self.target.read_bytes().decode()

    def correct(self, old, new):
        edit(self.target, old, new)

    def edit(self, old, new):
        edit(self.source, old, new)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def edit(path, old, new):
    data = path.read_bytes()
    assert old.encode() in data, data
    path.write_bytes(data.replace(old.encode(), new.encode(), 1))
