"""Learns a vocabulary for a new model, or adds to an existing model's."""

import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import sentencepiece

from dragoman.arrays import Floats
from dragoman.checkpoint.config import ModelConfig, TokenizerConfig
from dragoman.corpora.cleaning import Cleaned
from dragoman.errors import InputError
from dragoman.research.parsing.grammar import linearise
from dragoman.research.parsing.treebank import tree_of
from dragoman.text.direction import TextPair
from dragoman.text.lines import open_bytes
from dragoman.text.tokenizer import SPACE_MARK, Tokenizer, Vocabulary
from dragoman.text.words import WORD, ShapedWords, Words, plain, shapes

PAD_ID, END_ID, UNKNOWN_ID = 0, 1, 2
LEARNED_IDS = TokenizerConfig(
    start_id=PAD_ID,
    end_id=END_ID,
    unknown_id=UNKNOWN_ID,
    source_end_id=END_ID,
    source_unknown_id=UNKNOWN_ID,
    never_ids=(PAD_ID, UNKNOWN_ID),
)
# Firefox's engine insists on Marian's ids. Such a decoder never reads its start id.
STUDENT_IDS = TokenizerConfig(
    start_id=0, end_id=0, unknown_id=1, source_end_id=0, source_unknown_id=1, never_ids=(1,)
)
_CONTROL = ("<pad>", "</s>", "<unk>")
_SAMPLE_PAIRS, _SAMPLE_CHARACTERS = 200_000, 40_000_000
_ALPHABET = 200


def learn(corpus: Cleaned, size: int, ids: TokenizerConfig = LEARNED_IDS) -> Tokenizer:
    """One BPE vocabulary for both sides, which spells what it has no piece for in bytes.

    `size` allows for an alphabet. A script of thousands of characters gets room on top.
    """
    sentences = [side for pair in corpus.sample(_SAMPLE_PAIRS) for side in pair]
    every = -(-sum(map(len, sentences)) // _SAMPLE_CHARACTERS) | 1  # Odd, to take both sides.
    sentences = sentences[::every]
    characters = len(set().union(*sentences))
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        model_type="bpe",
        vocab_size=max(size + max(0, characters - _ALPHABET), characters + 300),
        hard_vocab_limit=False,
        byte_fallback=True,
        character_coverage=0.9999,
        # The usual NFKC would keep the model from writing such characters as ², … and ，.
        normalization_rule_name="identity",
        max_sentence_length=1 << 14,
        pad_id=-1 if ids.start_id == ids.end_id else ids.start_id,
        eos_id=ids.end_id,
        unk_id=ids.unknown_id,
        bos_id=-1,
        minloglevel=2,
    )
    vocabulary = Vocabulary(model.getvalue(), None, ids.end_id, ids.unknown_id)
    return Tokenizer(vocabulary, vocabulary)


def read_own(path: Path) -> tuple[Tokenizer, TokenizerConfig]:
    """A user's SentencePiece model for both sides. It gets an end token if it has none."""
    with open_bytes(path) as file:
        model = file.read()
    try:
        cutter = sentencepiece.SentencePieceProcessor(model_proto=model)
        pieces = cutter.id_to_piece(list(range(len(cutter))))
    except (RuntimeError, ValueError, OSError):
        pieces = []
    if not pieces:
        raise InputError(f"{path} is not a SentencePiece model; give the .model or .spm file")
    if (end := cutter.eos_id()) < 0:
        end, pieces = len(pieces), [*pieces, "</s>"]
    unknown, start = (
        cutter.unk_id(),
        next(i for i in (cutter.pad_id(), cutter.bos_id(), end) if i >= 0),
    )
    control = {i for i in range(len(cutter)) if cutter.is_control(i)}
    ids = TokenizerConfig(
        start_id=start,
        end_id=end,
        unknown_id=unknown,
        source_end_id=end,
        source_unknown_id=unknown,
        never_ids=tuple(sorted({*control, unknown} - {end})),
    )
    vocabulary = Vocabulary(model, pieces, end, unknown)
    return Tokenizer(vocabulary, vocabulary), ids


def completed(tokenizer: Tokenizer, corpus: Cleaned) -> tuple[Tokenizer, list[str]]:
    """Gives a user's vocabulary the corpus's characters that it lacks, after its own pieces.
    A model would otherwise learn the unknown token in their place, which it may never write."""
    known = tokenizer.source
    missing = _unspelt(known, (side for pair in corpus for side in pair))
    grown = known.with_pieces(missing, len(known.pieces)) if missing else known
    return Tokenizer(grown, grown), missing


def with_tags(
    tokenizer: Tokenizer, ids: TokenizerConfig, tags: Sequence[str]
) -> tuple[Tokenizer, TokenizerConfig]:
    """Gives each target language's tag an id, which no text spells and which is never written."""
    known = tokenizer.source
    grown = known.with_pieces([tag for tag in tags if tag not in known.ids], len(known.pieces))
    never = (*ids.never_ids, *(grown.ids[tag] for tag in tags))
    return Tokenizer(grown, grown), replace(ids, never_ids=never)


def learn_words(corpus: Iterable[TextPair], size: int) -> Tokenizer:
    """Each side's commonest words."""
    counts: tuple[Counter[str], ...] = (Counter(), Counter())
    for pair in corpus:
        for count, side in zip(counts, pair, strict=True):
            count.update(WORD.findall(side))
    source, target = (Words([*_CONTROL, *_commonest(c, size)], END_ID, UNKNOWN_ID) for c in counts)
    return Tokenizer(source, target)


def learn_for_parsing(treebank: Cleaned, size: int) -> Tokenizer:
    """A word that occurs once is left unknown, so that the parser learns to deal with those."""
    words = Counter(word for pair in treebank for word in pair.source.split())
    plain_words: Counter[str] = Counter()
    for word, count in words.items():
        plain_words[plain(word)] += count
    endings = Counter(shape for word in words for shape in set(shapes(word)))
    pieces = [*_commonest(plain_words, size, least=2), *_commonest(endings, size, least=8)]
    return Tokenizer(
        ShapedWords([*_CONTROL, *pieces], END_ID, UNKNOWN_ID),
        Words([*_CONTROL, *_tree_pieces(treebank)], END_ID, UNKNOWN_ID),
    )


def _commonest(counts: Counter[str], size: int, least: int = 1) -> list[str]:
    return [piece for piece, count in counts.most_common(size) if count >= least]


def _tree_pieces(treebank: Cleaned) -> list[str]:
    return sorted({piece for pair in treebank for piece in linearise(tree_of(pair.target))})


def grow(
    config: ModelConfig, tensors: dict[str, Floats], tokenizer: Tokenizer, corpus: Cleaned
) -> tuple[ModelConfig, Tokenizer, list[str]]:
    """Gives each character, word or piece of a tree that the model lacks an id after all others.

    Extends `tensors` in place. Returns the new config and tokenizer, and the added characters.
    """
    missing: list[list[str]] = [[], []]
    if config.task == "parse":
        missing[1] = [piece for piece in _tree_pieces(corpus) if piece not in tokenizer.target.ids]
    elif config.tokenizer.kind == "sentencepiece":
        missing = [_missing(side, (pair[i] for pair in corpus)) for i, side in enumerate(tokenizer)]
    elif config.tokenizer.kind == "words":
        for i, known in enumerate(tokenizer):
            words = {word for pair in corpus for word in WORD.findall(pair[i])}
            missing[i] = sorted(words - known.ids.keys())
    spec = config.spec
    sizes = [spec.source_vocab_size or spec.vocab_size, spec.vocab_size]
    if spec.source_vocab_size is None:
        added = [list(dict.fromkeys(missing[0] + missing[1]))] * 2
    else:
        added = missing
    tables = {"source_embedding.weight", "target_embedding.weight", "output.weight", "output_bias"}
    for name in tensors.keys() & tables:
        side = 0 if name == "source_embedding.weight" else 1
        tensors[name] = _with_rows(tensors[name], tokenizer[side], added[side])
    source, target = (
        side.with_pieces(new, size) if new else side
        for side, new, size in zip(tokenizer, added, sizes, strict=True)
    )
    spec = replace(
        spec,
        vocab_size=sizes[1] + len(added[1]),
        source_vocab_size=spec.source_vocab_size and sizes[0] + len(added[0]),
    )
    ids = config.tokenizer
    if added[1]:
        # The model has learnt to write the unknown token there, and would go on doing so.
        never = tuple({*ids.never_ids, ids.unknown_id})
        ids = replace(ids, never_ids=never, added=ids.added + "".join(added[1]))
    return (
        replace(config, spec=spec, tokenizer=ids),
        Tokenizer(source, target),
        sorted(piece for piece in {*added[0], *added[1]} if len(piece) == 1),
    )


def _missing(vocabulary: Vocabulary, texts: Iterable[str]) -> list[str]:
    """The texts' characters that have no piece. Their capitals count too, to begin sentences."""
    seen: Counter[str] = Counter()
    for text in texts:
        seen.update(set(text))
    capitals = {c.upper() for c in seen if len(c.upper()) == 1}
    return _unspelt(vocabulary, {*seen, *capitals})


def _unspelt(vocabulary: Vocabulary, texts: Iterable[str]) -> list[str]:
    pieces = (piece for text in texts for piece in vocabulary.cut(text))
    unspelt = {c for piece in pieces if piece not in vocabulary.ids for c in piece}
    return sorted(c for c in unspelt if c not in vocabulary.ids and c != SPACE_MARK)


def _with_rows(table: Floats, vocabulary: Vocabulary, characters: list[str]) -> Floats:
    """A new row starts between two that the model knows: the unknown token, which it has learnt
    to put where such characters go, and the nearest character that it can spell."""
    rows, rng, spread = [], np.random.default_rng(0), table.std(0)
    for character in characters:
        if len(character) > 1:  # A word or a piece of a tree has no relative.
            rows.append(table[vocabulary.unknown_id] + 0.5 * spread * rng.normal(size=spread.shape))
            continue
        bare = unicodedata.normalize("NFD", character)[0]
        relatives = (vocabulary.ids.get(c) for c in (character.swapcase(), bare, bare.swapcase()))
        relative = next((i for i in relatives if i is not None), None)
        other = table.mean(0) if relative is None else table[relative]
        rows.append(0.75 * table[vocabulary.unknown_id] + 0.25 * other)
    return np.concatenate([table, np.array(rows, np.float32).reshape(-1, *table.shape[1:])])
