"""The mean KL divergence of the engine from float32, on translations in their prompts."""

import argparse
from pathlib import Path

from dragoman.backends.decoder_native import NativeDecoder, threads_for
from dragoman.backends.decoder_trace import DecoderTrace
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.models.importers.decoder_only.convert import divergence
from dragoman.models.importers.resolve import float_weights, locate
from dragoman.search.decoder_only.tree import Scorer, TokenTree
from dragoman.text.lines import read_aligned


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("source", type=Path)
    parser.add_argument("reference", type=Path)
    parser.add_argument("--into", default="English", help="the reference's language, by name")
    parser.add_argument("--lines", type=int, default=12)
    args = parser.parse_args()
    folder = DecoderFolder.open(locate(args.model))
    tokenizer, window, [packed] = folder.tokenizer(), folder.config.window, folder.weight_files()
    pairs = list(zip(*read_aligned(args.source, args.reference), strict=True))
    texts = [
        tokenizer.prompt([("user", f"Translate into {args.into}:\n{source}")])
        + tokenizer.encode(reference)
        for source, reference in pairs[:: len(pairs) // args.lines][: args.lines]
    ]
    twin = DecoderTrace(float_weights(folder), texts)
    expected = twin.log_probs(twin.states())
    engine = NativeDecoder(folder.config.spec, packed, tokenizer.size, threads_for(None))
    found = divergence(Scorer(TokenTree(engine.start(window), window)), texts, expected, ids=2048)
    print(f"{found:.4f} on {len(expected) - len(texts):,} tokens")


if __name__ == "__main__":
    main()
