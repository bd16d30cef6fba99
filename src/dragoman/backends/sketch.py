"""A low-rank stand-in for a model's output projection, made from its weights alone.

The engine takes rough logits from it, and computes true ones for the ids that it favours.
"""

from dragoman.arrays import Array, Floats, np
from dragoman.backends import _engine
from dragoman.boundary import Decoding, Rows
from dragoman.checkpoint.config import ModelConfig
from dragoman.spec import TransformerSpec

# Below these, the output projection is cheap, or too narrow to be sketched.
_LEAST_VOCABULARY, _LEAST_WIDTH = 16_000, 256
_LEAST_RANK = 128
_ROWS_AT_ONCE = 4096
_OPTIMISM = 2.0  # A rough logit is raised by this many deviations of its own error.
_TRIAL_SENTENCES, _TRIAL_TOKENS, _TRIAL_BEST = 24, 12, 4
LEAST_RECALL = 0.97
"""A model whose sketch does worse than this in `recall` is given no shortlists."""


def sketch_rank(spec: TransformerSpec) -> int:
    """A quarter of d_model, but half of a narrow student's. It is 0 for no sketch."""
    if (
        not spec.decoder_layers
        or spec.mel_bands
        or spec.vocab_size < _LEAST_VOCABULARY
        or spec.d_model < _LEAST_WIDTH
    ):
        return 0
    return max(_LEAST_RANK, -(-spec.d_model // (4 * _engine.PADDING)) * _engine.PADDING)


def sketch_tensors(
    table: Floats,  # [vocabulary, d_model]
    bias: Floats | None,  # [vocabulary]
    gain: Floats,  # [d_model]: of the norm that feeds the table
    shift: Floats | None,  # [d_model]: that norm's bias
    rank: int,
) -> dict[str, Floats]:
    """The best sketch if the inputs, before the norm's gain and bias, are isotropic.

    It is worked out in float64, so that the order of a library's sums moves no int8 weight.
    """
    parts = np.array_split(table, -(-len(table) // _ROWS_AT_ONCE))
    spread = np.abs(gain, dtype=np.float64)
    spread = np.maximum(spread, 1e-3 * spread.max() + 1e-20)
    centre = np.zeros_like(spread) if shift is None else shift.astype(np.float64)
    gram = sum((scaled := part * spread).T @ scaled for part in parts)
    variances, directions = (x[..., -rank:] for x in np.linalg.eigh(gram))
    directions = directions * np.sign(directions.sum(0))
    # The two factors share the directions' sizes, and a rotation evens them out, which suits int8.
    sizes = (np.maximum(variances / (variances[-1] + 1e-30), 1e-6)) ** 0.25
    rotation = _rotation(rank)
    projection = (directions * sizes / spread[:, None]) @ rotation
    to_words = (directions / sizes * spread[:, None]) @ rotation

    word_parts = [part @ to_words for part in parts]
    words = np.concatenate(word_parts, dtype=np.float32)
    whole = np.concatenate([np.square(part * spread).sum(1) for part in parts])
    kept = np.concatenate([np.square(part @ rotation.T * sizes).sum(1) for part in word_parts])
    offsets = np.concatenate([part @ centre for part in parts]) + (0 if bias is None else bias)
    offsets += _OPTIMISM * np.sqrt(np.maximum(whole - kept, 0))
    sample = slice(_engine.COMMON_IDS, None, _engine.SAMPLE_STRIDE)
    tensors = {
        "projection.weight": projection.T,
        "projection.bias": -centre @ projection,
        "words.weight": words,
        "words.bias": offsets,
        "sample.weight": words[sample],
        "sample.bias": offsets[sample],
    }
    return {name: tensor.astype(np.float32, copy=False) for name, tensor in tensors.items()}


def recall(decoding: Decoding, config: ModelConfig) -> float:
    """The share of the best ids that shortlists hold, as the model translates jumbled pieces."""
    count, spec = _TRIAL_SENTENCES, config.spec
    # Vocabularies are in order of frequency, so this draws pieces about as text does.
    shares = np.random.default_rng(0).uniform(
        0.2, 1, (count, min(_TRIAL_TOKENS, config.window - 1))
    )
    pieces = ((spec.source_vocab_size or spec.vocab_size) ** shares).astype(int) - 1
    sources = [[*ids, config.tokenizer.source_end_id] for ids in pieces.tolist()]
    # Each sentence has two rows: a full one, which chooses the next token, and a shortlisted one.
    slots = np.array(decoding.add(sources), np.int32).repeat(2)
    shortlisted = np.arange(2 * count) % 2 == 1
    parents = np.full(2 * count, -1, np.int32)
    tokens = np.full(2 * count, config.tokenizer.start_id, np.int32)
    endless = np.full((2 * count, 1), config.tokenizer.end_id, np.int32)
    found = []
    for _ in range(shares.shape[1]):
        rows = Rows(slots, parents, tokens, banned=endless, shortlisted=shortlisted)
        best = decoding.step(rows, _TRIAL_BEST).ids.clip(0)
        found.append((best[::2, :, None] == best[1::2, None]).any(2))
        parents, tokens = np.arange(2 * count, dtype=np.int32), best[::2, 0].repeat(2)
    return float(np.mean(found))


def _rotation(size: int) -> Array:
    """The fourth discrete cosine transform, which is orthogonal and has no large entry."""
    at = np.arange(size) + 0.5
    rotation: Array = np.cos(np.pi / size * np.outer(at, at)) * (2 / size) ** 0.5
    return rotation
