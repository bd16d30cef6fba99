"""Training runs on a toy language that a small model learns in seconds."""

import json
import random
import tomllib

import dragoman
from dragoman.training.hardware import claim
from dragoman.training.run_folder import RunFolder
from support.models import WORDS

MODEL = "vocab_size = 500\nd_model = 64\nd_ff = 64\nencoder_layers = 1\ndecoder_layers = 1"


def write_corpus(path, rule=str.upper, count=600, seed=0):
    rng = random.Random(seed)
    texts = (" ".join(rng.sample(WORDS.split(), rng.randint(3, 6))) for _ in range(count))
    path.write_text("".join(f"{text}\t{rule(text)}\n" for text in texts))
    return path


def write_treebank(path, count=400, seed=0, sentence="S"):
    rng = random.Random(seed)

    def noun_phrase():
        adjectives = "".join(f"(JJ {a}) " for a in rng.sample(["old", "red"], rng.randint(0, 2)))
        return f"(NP-X (DT the) {adjectives}(NN {rng.choice(['dog', 'cat', 'house', 'garden'])}))"

    def tree():
        verb = rng.choice(["sees", "finds", "likes"])
        return f"( ({sentence} {noun_phrase()}\n  (VP (VBZ {verb}) {noun_phrase()}) (. .)))\n"

    path.write_text("".join(tree() for _ in range(count)))
    return path


def write_config(path, model=MODEL, **training):
    settings = {"batch_tokens": 200, "learning_rate": 0.01, "validations": 2} | training
    lines = (f"{name} = {json.dumps(value)}" for name, value in settings.items())
    path.write_text((f"[model]\n{model}\n" if model else "") + "[training]\n" + "\n".join(lines))
    return path


def toy_config(model=None, **training):
    """The same as `write_config`'s file, as tables."""
    usual = {"batch_tokens": 200, "learning_rate": 0.01, "validations": 2}
    return {"model": tomllib.loads(MODEL) | (model or {}), "training": usual | training}


def train_toy(folder, out="out", steps=6, model=None, training=None, **options):
    corpus = folder / "toy.tsv"
    usual = {"train": corpus if corpus.exists() else write_corpus(corpus), "precision": "float32"}
    usual |= {"source": "en", "target": "de", "config": toy_config(model, **training or {})}
    return dragoman.train(folder / out, steps=steps, threads=1, **usual | options)


def carry_out(training, out, device="cpu", precision="float32"):
    with claim(device, precision, 1) as on:
        return training.carry_out(RunFolder(out), on)[1]
