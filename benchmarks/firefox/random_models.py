"""Random weights of Firefox's shapes, round a real vocabulary and shortlist."""

import shutil
import tempfile
from pathlib import Path

import numpy as np

from dragoman.arrays import Floats
from dragoman.boundary import TokenPair
from dragoman.checkpoint.config import LanguagePair, ModelConfig
from dragoman.checkpoint.folder import ModelFolder, write_model
from dragoman.files import staged
from dragoman.models.exporters import firefox
from dragoman.models.importers.firefox.shortlist import read_shortlist
from dragoman.spec import FIREFOX_DETAILS, TransformerSpec, tensor_shapes
from dragoman.text.tokenizer import Tokenizer, Vocabulary
from dragoman.training.vocabulary import STUDENT_IDS

SHAPES = {"tiny": (256, 2), "base-memory": (384, 4)}
"""d_model, and the decoder's layers."""


def random_tensor(name: str, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    values = rng.standard_normal(shape, np.float32)
    if "norm.weight" in name:
        # A gain of either sign keeps a tied model from just repeating the token that it reads.
        is_last = name.startswith("decoder") and "feed_forward" in name
        return np.sign(values) if is_last else 1 + 0.1 * values
    if len(shape) == 1:
        return 0.05 * values
    return values * (1 if "embedding" in name else 0.5) / shape[1] ** 0.5


def write_random(kind: str, real: Path, sample: list[str], out: Path) -> None:
    """In Firefox's format. `real` has a vocabulary and a shortlist. The model never ends a
    sentence, so an output's length is whatever the limit is."""
    [spm], [lexical] = real.glob("vocab.*.spm"), real.glob("lex.*.bin")
    vocabulary = Vocabulary(spm.read_bytes(), None, STUDENT_IDS.end_id, STUDENT_IDS.unknown_id)
    size, (d_model, layers) = len(vocabulary.pieces), SHAPES[kind]
    sizes = {"decoder_layers": layers, "d_model": d_model, "d_ff": 1536, "d_k": d_model // 8}
    spec = TransformerSpec(vocab_size=size, **sizes, **FIREFOX_DETAILS)
    rng = np.random.default_rng(0)
    tensors = {name: random_tensor(name, shape, rng) for name, shape in tensor_shapes(spec).items()}
    tensors["output_bias"][vocabulary.end_id] = -30
    config = ModelConfig(spec=spec, tokenizer=STUDENT_IDS, routes=(LanguagePair("en", "es"),))
    sources = [[*vocabulary.encode(line), vocabulary.end_id] for line in sample]
    with tempfile.TemporaryDirectory() as ours, staged(out) as theirs:
        write_model(Path(ours), config, tensors, Tokenizer(vocabulary, vocabulary))
        folder = ModelFolder.open(Path(ours))
        multipliers = firefox.multipliers(folder, map(TokenPair, sources, sources))
        theirs.mkdir()
        shortlist = read_shortlist(lexical.read_bytes(), size, size)
        firefox.write_files(folder, theirs, multipliers, shortlist)
        shutil.copyfile(lexical, *theirs.glob("lex.*.bin"))  # The very bytes that Firefox reads.
