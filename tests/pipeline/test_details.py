import json

import pytest
from support import T5_SMALL, assert_fails, cli

import dragoman


def test_details_have_the_scores_tokens_and_each_words_source(t5):
    translator = dragoman.load(T5_SMALL, target="de")
    found = translator.translate("I have seen the old house. It is red.", details=True)
    first, second = found.sentences
    assert "".join(token.piece for token in second.tokens) == "▁Es▁ist▁rot.</s>"
    total = sum(token.log_prob for token in first.tokens)
    assert total == pytest.approx(translator.score(first.source, first.text), abs=1e-4)
    links = {link.text: link.source for link in first.alignment}
    assert (links["Haus"], links["gesehen"]) == ("house", "seen")
    assert all(first.text[slice(*link.text_span)] == link.text for link in first.alignment)


def test_the_command_gives_them_for_every_line(toy):
    result = cli("translate", "-m", toy, "--json", "--details", stdin=b"The dog.\n\n12\nA cat.\n")
    records = [json.loads(line) for line in result.stdout.splitlines()]
    assert [len(record["sentences"]) for record in records] == [1, 0, 0, 1]
    assert records[3]["sentences"][0]["tokens"][0].keys() == {"piece", "log_prob"}
    assert_fails(cli("translate", "-m", toy, "--details", "dog"), 2, "give --json")
