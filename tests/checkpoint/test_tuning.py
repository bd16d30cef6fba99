import shutil

import pytest
from support import T5_SMALL, shared
from support.models import edit_json

import dragoman
from dragoman.checkpoint.folder import ModelFolder
from dragoman.checkpoint.tuning import Tuning
from dragoman.models.importers.resolve import resolve
from dragoman.runtime.plan import search_options


def gap(path):
    config = ModelFolder.open(path).config
    return search_options(config, config.search, {}).gap


def test_t5s_values_are_its_own_and_other_models_get_cautious_ones(t5, toy, tmp_path):
    assert resolve(T5_SMALL).config.tuning.gap == 0.7 < gap(toy) == Tuning().gap
    copy = shutil.copytree(toy, tmp_path / "model")
    edit_json(copy / "config.json", origin={"family": "t5"})  # As it was stored with no tuning.
    assert gap(copy) == 0.7
    edit_json(copy / "config.json", tuning={"gap": 1.5})
    assert gap(copy) == 1.5


@pytest.mark.parametrize("tuning", [{"gap": 0}, {"alignment_layer": 9}, {"name_stand_ins": ["("]}])
def test_a_value_that_cannot_work_is_refused(toy, tmp_path, tuning):
    edit_json(shutil.copytree(toy, tmp_path / "model") / "config.json", tuning=tuning)
    with pytest.raises(dragoman.ModelError, match=r"gap|alignment_layer|stand-in"):
        dragoman.load(tmp_path / "model")


def test_a_model_that_was_trained_here_puts_tags_around_the_right_words(tmp_path):
    for file in shared("data/stored/v1/de-en").iterdir():
        shutil.copyfile(file, tmp_path / file.name)
    done = dragoman.load(tmp_path).translate("Ich habe das <i>Buch</i> <b>gelesen</b>.")
    assert done.text.endswith("<b>read</b> the <i>book</i>.")
