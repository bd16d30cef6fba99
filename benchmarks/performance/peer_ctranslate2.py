"""Translates stdin to stdout with CTranslate2 and a converted T5 model.

It runs in an environment without torch, which CTranslate2 would import. The whole input goes
into one call, so that CTranslate2 sorts it by length. With --batch 1, a line is answered at once.
"""

import argparse
import sys

import ctranslate2
import sentencepiece


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a converted model with its spiece.model")
    parser.add_argument("--prefix", required=True)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--threads", type=int, default=1, help="for each worker")
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--beam", type=int, default=4)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    pieces = sentencepiece.SentencePieceProcessor(model_file=f"{args.model}/spiece.model")
    translator = ctranslate2.Translator(
        args.model,
        device=args.device,
        compute_type="int8" if args.device == "cpu" else "int8_bfloat16",
        inter_threads=args.workers,
        intra_threads=args.threads,
    )
    lines = (line.decode().removesuffix("\n") for line in sys.stdin.buffer)
    for group in ([line] for line in lines) if args.batch == 1 else [lines]:
        sources = [[*pieces.encode(args.prefix + line, out_type=str), "</s>"] for line in group]
        results = translator.translate_batch(
            sources, beam_size=args.beam, max_batch_size=args.batch, max_decoding_length=300
        )
        for result in results:
            # Unknown marks would cost the peer BLEU, and transformers leaves them out too.
            print(pieces.decode([piece for piece in result.hypotheses[0] if piece != "<unk>"]))
        sys.stdout.flush()


if __name__ == "__main__":
    main()
