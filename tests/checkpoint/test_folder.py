import shutil

import pytest
from support.models import edit_json

import dragoman
from dragoman.checkpoint.folder import CONFIG, PIECES, SOURCE_SPM, TARGET_SPM, WEIGHTS


@pytest.fixture
def copy(toy, tmp_path):
    return shutil.copytree(toy, tmp_path / "model")


@pytest.mark.parametrize("file", [CONFIG, WEIGHTS, PIECES, SOURCE_SPM, TARGET_SPM])
def test_a_damaged_or_missing_file_is_named(copy, file):
    for size in (100, 0):
        (copy / file).write_bytes((copy / file).read_bytes()[:size])
        with pytest.raises(dragoman.ModelError, match=f"{file} is corrupt"):
            dragoman.load(copy)
    (copy / file).unlink()
    with pytest.raises(dragoman.ModelError, match=f"{file} is missing"):
        dragoman.load(copy)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format_version": 99, "spec": "new"}, "format 99.*upgrade"),
        ({"spec": {"vocab_size": 64}}, "does not fit config.json"),
        ({"spec": {"vocab_size": 1}}, "outside the vocabulary"),
        ({"spec": {"vocab_size": 64, "norm": "batch"}}, "spec.norm"),
        ({"routes": [{"tag": ">>xx<<"}]}, "no piece >>xx<<"),
    ],
)
def test_a_config_that_cannot_be_followed_is_refused(copy, changes, message):
    edit_json(copy / CONFIG, **changes)
    with pytest.raises(dragoman.ModelError, match=message):
        dragoman.load(copy)


@pytest.mark.parametrize("name", ["", "./nowhere", "/no/where", "a b", "a/b/c", "x" * 5000])
def test_a_missing_model_is_named(name):
    with pytest.raises(dragoman.ModelError, match="check the path"):
        dragoman.load(name)
