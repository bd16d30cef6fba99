"""Times training and decoding on a GPU, beside transformers and CTranslate2.

The weights and the text are random, and of the real shapes. `--device cpu --small` only shows that
the script runs.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

from dragoman.backends.torch import TorchBackend, padded
from dragoman.boundary import TokenPair
from dragoman.checkpoint.config import ModelConfig
from dragoman.checkpoint.folder import WEIGHTS, ModelFolder, save_tensors
from dragoman.nn import Transformer, TransformerSpec
from dragoman.options import SearchOptions
from dragoman.search.beam import Request, Search
from dragoman.training.hardware import Hardware, claim
from dragoman.training.learner import Learner
from dragoman.training.loss import Objective
from dragoman.training.presets import PRESETS
from dragoman.training.vocabulary import LEARNED_IDS

BEAM, LENGTH, BATCH = 4, 30, 128
RNG = np.random.default_rng(0)


def seconds(work: Callable[[], object], on: Hardware, repeats: int) -> float:
    """The median of three rounds, after one that sets everything up."""
    times = []
    for _ in range(4):
        started = time.perf_counter()
        for _ in range(repeats):
            work()
        if on.device.type == "cuda":
            torch.cuda.synchronize()
        times.append((time.perf_counter() - started) / repeats)
    return statistics.median(times[1:])


def random_buckets(tokens: int, count: int, vocab_size: int) -> list[list[TokenPair]]:
    """As in news, sentences have from 10 to 50 tokens, and a bucket has those of one length."""
    lengths = np.linspace(10, 50, count + 2)[1:-1].astype(int)
    shapes = ((max(1, tokens // count // length), 2, length) for length in lengths)
    tables = (RNG.integers(3, vocab_size, shape).tolist() for shape in shapes)
    return [[TokenPair(*pair) for pair in table] for table in tables]


def training(name: str, on: Hardware, small: bool) -> Iterator[tuple[str, float]]:
    shape, recipe = PRESETS[name].shape, PRESETS[name].recipe
    spec = shape.spec("transformer", shape.vocab_size, None)
    buckets = random_buckets(200 if small else recipe.batch_tokens, recipe.strands, spec.vocab_size)
    tokens, repeats = sum(len(p.target) for b in buckets for p in b), 1 if small else 20
    variants = {"": {}, ", in larger passes": {"pass_tokens": 25_000}}
    for label, changes in (variants | {", without graphs": {"cuda_graphs": False}}).items():
        model = Transformer(spec, recipe.dropout)
        objective = Objective(model, 0, recipe.label_smoothing)
        learner = Learner(model, objective, replace(recipe, **changes), on)
        step = partial(learner.step, buckets, tokens, 1e-4, (0,))
        yield f"Dragoman{label}", seconds(step, on, repeats)
    yield "transformers", seconds(their_step(spec, buckets, on), on, repeats)


def their_step(
    spec: TransformerSpec, buckets: list[list[TokenPair]], on: Hardware
) -> Callable[[], None]:
    sizes = {"layers": (spec.encoder_layers, spec.decoder_layers), "ffn_dim": (spec.d_ff,) * 2}
    sizes["attention_heads"] = (spec.heads,) * 2
    config = transformers.MarianConfig(
        vocab_size=spec.vocab_size,
        d_model=spec.d_model,
        activation_function="relu",
        pad_token_id=0,
        decoder_start_token_id=0,
        **{f"encoder_{name}": both[0] for name, both in sizes.items()},
        **{f"decoder_{name}": both[1] for name, both in sizes.items()},
    )
    model = transformers.MarianMTModel(config).to(on.device).train()
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step() -> None:
        for bucket in buckets:
            source, mask = padded([pair.source for pair in bucket], on.device)
            labels, _ = padded([pair.target for pair in bucket], on.device)
            with torch.autocast(on.device.type, torch.bfloat16, on.dtype == torch.bfloat16):
                loss = model(source, mask, labels=labels, use_cache=False).loss
            loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


def decoding(
    on: Hardware, sentences: int, small: bool, scratch: Path
) -> Iterator[tuple[str, float]]:
    """Each system writes the same number of tokens for each sentence."""
    layers, sources = 1 if small else 12, RNG.integers(3, 32_000, (sentences, LENGTH)).tolist()
    yield "Dragoman", seconds(our_decoding(sources, layers, on, scratch), on, 1)
    config = transformers.T5Config(
        d_model=768, d_ff=3072, num_layers=layers, num_heads=12, decoder_start_token_id=0
    )
    model = transformers.T5ForConditionalGeneration(config).to(on.device, on.dtype).eval()
    lengths = {"min_new_tokens": LENGTH, "max_new_tokens": LENGTH}

    def generate() -> None:
        for batch in torch.tensor(sources, device=on.device).split(BATCH):
            model.generate(batch, num_beams=BEAM, **lengths)

    yield "transformers", seconds(generate, on, 1)
    try:
        yield "CTranslate2", seconds(ctranslate2_decoding(model, sources, on), on, 1)
    except (ImportError, RuntimeError, ValueError) as error:
        print(f"CTranslate2 does not run here: {error}")


def our_decoding(
    sources: list[list[int]], layers: int, on: Hardware, scratch: Path
) -> Callable[[], None]:
    t5 = {"norm": "rms", "norm_position": "pre", "bias": False, "positions": "relative"}
    t5 |= {"scale_embeddings": False, "scale_attention": False, "scale_output": True}
    sizes = {"encoder_layers": layers, "decoder_layers": layers, "d_model": 768, "d_ff": 3072}
    spec = TransformerSpec(vocab_size=32_128, heads=12, **sizes, **t5)
    weights = Transformer(spec).state_dict()
    save_tensors({name: tensor.numpy() for name, tensor in weights.items()}, scratch / WEIGHTS)
    folder = ModelFolder(scratch, ModelConfig(spec=spec, tokenizer=LEARNED_IDS))
    backend = TorchBackend(folder, [], None, str(on.device), on.threads)
    options = SearchOptions(beam=BEAM, min_length=LENGTH, max_length=LENGTH)

    def decode() -> None:
        search: Search[int] = Search(backend.start(), LEARNED_IDS.start_id, LEARNED_IDS.end_id)
        for at in range(0, len(sources), BATCH):
            search.add([(0, Request(source, options)) for source in sources[at : at + BATCH]])
            while search:
                search.step()

    return decode


def ctranslate2_decoding(
    model: "transformers.PreTrainedModel", sources: list[list[int]], on: Hardware
) -> Callable[[], object]:
    import ctranslate2
    from ctranslate2.converters.transformers import T5Loader

    spec = T5Loader().get_model_spec(model.float().cpu())
    pieces = ["<s>", "</s>", "<unk>", *map(str, range(3, model.config.vocab_size))]
    spec.register_source_vocabulary(pieces)
    spec.register_target_vocabulary(pieces)
    spec.validate()
    spec.optimize()
    with tempfile.TemporaryDirectory() as folder:
        spec.save(folder)
        kind = "bfloat16" if on.device.type == "cuda" else "float32"
        translator = ctranslate2.Translator(folder, on.device.type, compute_type=kind)
    texts = [list(map(str, source)) for source in sources]
    lengths = {"min_decoding_length": LENGTH, "max_decoding_length": LENGTH}
    return partial(
        translator.translate_batch, texts, beam_size=BEAM, max_batch_size=BATCH, **lengths
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true")
    args = parser.parse_args()
    print("| job | system | ms | over Dragoman's |\n|---|---|---|---|")
    with claim(args.device, None, None) as on, tempfile.TemporaryDirectory() as scratch:
        bulk = 4 if args.small else 4 * BATCH
        jobs = {f"A step of `{name}`": training(name, on, args.small) for name in ("base", "tiny")}
        for count in (bulk, 1):
            jobs[f"Decoding {count} at t5-base's shape"] = decoding(
                on, count, args.small, Path(scratch)
            )
        for job, timings in jobs.items():
            ours = None
            for system, taken in timings:
                ours = ours or taken
                print(f"| {job} | {system} | {1000 * taken:.1f} | {taken / ours:.2f} |", flush=True)


if __name__ == "__main__":
    main()
