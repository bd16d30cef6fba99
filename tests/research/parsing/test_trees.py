import pytest
from hypothesis import given
from hypothesis import strategies as st

from dragoman import InputError
from dragoman.research.parsing.brackets import bracket_scores
from dragoman.research.parsing.grammar import Grammar, linearise
from dragoman.research.parsing.treebank import read_trees, tree_of, trees_of
from dragoman.research.parsing.words import treebank_words
from dragoman.text.words import Words

leaves = st.builds(
    "({} {})".format, st.sampled_from(["NN", ",", "-LRB-"]), st.sampled_from(["a", "-LRB-", "ß"])
)
phrases = st.recursive(
    leaves,
    lambda inner: st.builds(
        lambda label, parts: f"({label} {' '.join(parts)})",
        st.sampled_from(["NP", "VP"]),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=12,
)
texts = st.lists(phrases, min_size=1, max_size=2).map(lambda parts: f"( {' '.join(parts)})")


def grammar_of(trees):
    pieces = sorted({piece for tree in trees for piece in linearise(tree)})
    vocabulary = Words(["<pad>", "</s>", "<unk>", *pieces], 1, 2)
    return Grammar(vocabulary), vocabulary


@given(st.lists(texts, max_size=3), st.sampled_from([" ", "\n  ", "\t"]))
def test_what_is_read_is_written_again_however_it_is_laid_out(written, space):
    lines = "\n\n".join(written).replace(" ", space).split("\n")
    assert list(map(str, trees_of(lines, "x"))) == written


@given(texts)
def test_a_tree_survives_linearising_and_the_constraint_allows_it(text):
    tree = tree_of(text)
    grammar, vocabulary = grammar_of([tree])
    ids, constraint = (
        [vocabulary.ids[p] for p in linearise(tree)],
        grammar.constraint(len(tree.words)),
    )
    for token in ids:
        assert token in constraint.allowed()
        constraint = constraint.after(token)
    assert list(constraint.allowed()) == [1]
    assert grammar.tree(tree.words, ids) == tree


@given(
    st.lists(texts, min_size=1, max_size=4), st.integers(1, 20), st.randoms(use_true_random=False)
)
def test_whatever_the_constraint_allows_is_a_tree_of_the_words(written, count, rng):
    grammar, _ = grammar_of(map(tree_of, written))
    constraint, ids, words = grammar.constraint(count), [], [f"w{i}" for i in range(count)]
    while (token := rng.choice(constraint.allowed())) != 1:
        ids.append(token)
        constraint = constraint.after(token)
    tree = grammar.tree(words, ids)
    assert tree_of(str(tree)) == tree and list(tree.words) == words


def test_empty_elements_function_tags_and_the_root_go():
    read = tree_of("(TOP (S-TPC-1 (NP-SBJ (-NONE- *PRO*)) (VP=2 (VB-X Go) (-RRB- -RRB-))))")
    assert str(read) == "( (S (VP (VB Go) (-RRB- -RRB-))))" and read.words == ("Go", ")")


def test_a_typographic_space_does_not_end_a_word():
    tree = tree_of("(S\u00a0(CD\u00a01\u202f000\u202f000)\u00a0(NN Xpd\u200aTTD))")
    assert (tree.words, tree.tags) == (("1000000", "XpdTTD"), ("CD", "NN"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (NN a))\n(S (NN b)", "line 2: a tree lacks a"),
        ("( (S (NN a)\n( (S (NN b)))", "line 1: a tree lacks a"),
        ("(S (NN a)))", "line 1: '\\)' stands outside"),
        ("The dog runs.", "line 1: 'The' stands outside"),
        ("(S (NN a) b)", "'b' has no tag"),
        ("(S (NN a b))", "'b' follows a word"),
        ("(S " * 30_000, "over 20,000 nodes"),
    ],
    ids=range(7),
)
def test_a_malformed_treebank_is_named_with_its_line(tmp_path, text, message):
    (path := tmp_path / "t.mrg").write_text(text, encoding="utf-16")
    with pytest.raises(InputError, match=message):
        list(read_trees(path))


def test_brackets_are_scored_by_the_usual_rules():
    gold = tree_of("( (S (NP (NP (NN a))) (VP (VB b) (PRT (RP c))) (X (, ,)) (. .)))")
    ours = tree_of("( (S (NP (VB a)) (VP (VB b) (ADVP (RP c)) (NN ,) (. .))))")
    scores = bracket_scores([ours], [gold])  # It misses the second of two equal brackets.
    assert (scores.precision, scores.recall, scores.exact_match) == (100, 80, 0)
    assert (scores.f1, scores.tagging) == pytest.approx((800 / 9, 200 / 3))
    with pytest.raises(InputError, match="tree 1 has other words"):
        bracket_scores([tree_of("(NN z)")], [gold])


def test_a_tree_is_drawn():
    assert tree_of("(S (NP (DT The) (NN dog)) (VP (VBZ runs)) (. .))").drawn().split("\n") == [
        "S ─┬─ NP ─┬─ DT The",
        "   │      └─ NN dog",
        "   ├─ VP ─── VBZ runs",
        "   └─ . .",
    ]


def test_raw_text_is_cut_like_the_treebank():
    text = "Dr. Li's dog can't pay $3.50 (in the U.S.), a well-known \"fact\"..."
    expected = "Dr. Li 's dog ca n't pay $ 3.50 ( in the U.S. ) , a well - known \" fact \" ..."
    assert treebank_words(text) == expected.split()


@given(st.text("an't.’s-0(: A@"))
def test_cutting_loses_no_character(text):
    assert "".join(treebank_words(text)) == text.replace(" ", "")
