"""Small random models, saved in the layouts that real ones have."""

import io
import json
import random
import re
from functools import cache
from typing import get_args

import numpy as np
import sentencepiece

from dragoman.checkpoint.config import ModelConfig, TokenizerConfig
from dragoman.checkpoint.folder import ModelFolder, write_model
from dragoman.spec import FIREFOX_DETAILS, Architecture, TransformerSpec, tensor_shapes
from dragoman.text.tokenizer import Tokenizer, Vocabulary

WORDS = "the a dog cat house garden sees finds likes old new red small and but today Anna Ben"


def sentences(count, seed=0):
    rng = random.Random(seed)
    words = (" ".join(rng.choices(WORDS.split(), k=rng.randint(1, 12))) for _ in range(count))
    return [f"{text.capitalize()}{rng.choice('.?!')}" for text in words]


@cache
def spm(size=60, seed=0, kind="bpe"):
    """With T5's ids: 0 pads, 1 ends and 2 is unknown."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences(300, seed)),
        model_writer=model,
        model_type=kind,
        hard_vocab_limit=False,
        vocab_size=size,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    return model.getvalue()


def small_spec(**changes):
    sizes = {"encoder_layers": 2, "decoder_layers": 2, "d_model": 48, "d_ff": 80}
    return TransformerSpec(**{"vocab_size": 64, "heads": 4, "d_k": 12, **sizes, **changes})


T5_STYLE = {
    "norm": "rms",
    "norm_position": "pre",
    "bias": False,
    "positions": "relative",
    "position_buckets": 8,
    "max_distance": 12,
    "scale_embeddings": False,
    "scale_attention": False,
}
SPECS = {
    "paper": small_spec(),
    "marian": small_spec(positions="halves", activation="swish", output_bias=True),
    "pre-norm": small_spec(norm_position="pre", activation="gelu", source_vocab_size=70),
    "bart": small_spec(positions="learned", embedding_norm=True, activation="gelu"),
    "m2m100": small_spec(positions="shifted", norm_position="pre"),
    "student": small_spec(**FIREFOX_DETAILS),
    "t5": small_spec(**T5_STYLE, scale_output=True, heads=3),
    "flan": small_spec(**T5_STYLE, activation="gelu_tanh", gated=True, tie_output=False),
}


def random_tensor(name, shape, rng):
    """Scaled so that every tensor matters, and none swamps the rest."""
    values = rng.standard_normal(shape).astype(np.float32)
    if "norm" in name and name.endswith("weight"):
        return 1 + 0.2 * values
    if "bias" in name:
        only_steers_attention = re.search("position|relative|cross_attention_res", name)
        return (
            2.0 if re.search("w_[qf]", name) else 1.0 if only_steers_attention else 0.3
        ) * values
    return values * (0.5 if name.endswith("q.weight") else 1) / shape[-1] ** 0.5


def save_ours(path, spec, change=None, pieces="bpe", seed=0, **config):
    rng = np.random.default_rng(seed)
    tensors = {name: random_tensor(name, shape, rng) for name, shape in tensor_shapes(spec).items()}
    if change:
        change(tensors)
    vocabulary = Vocabulary(spm(kind=pieces), None, 1, 2)
    ids = TokenizerConfig(
        start_id=0, end_id=1, unknown_id=2, source_end_id=1, source_unknown_id=2, never_ids=(0, 2)
    )
    tokenizer = Tokenizer(vocabulary, vocabulary)
    write_model(path, ModelConfig(spec=spec, tokenizer=ids, **config), tensors, tokenizer)
    return ModelFolder.open(path)


FORERUNNERS = [name for name in get_args(Architecture) if name != "transformer"]


def save_forerunner(path, architecture):
    from dragoman.training.first_weights import first_weights
    from dragoman.training.presets import PRESETS

    spec = small_spec(source_vocab_size=64, tie_output=False)
    folder = save_ours(path, spec, architecture=architecture)
    weights = first_weights(folder.config, PRESETS["tiny"].shape, 0, None)
    write_model(path, folder.config, weights, folder.tokenizer())
    return folder


def randomise(model):
    import torch

    rng = np.random.default_rng(1)
    with torch.no_grad():
        for name, tensor in [*model.named_parameters(), *model.named_buffers()]:
            computed = "embed_positions" in name and model.config.model_type != "bart"
            if tensor.is_floating_point() and not computed:
                tensor.copy_(torch.from_numpy(random_tensor(name, tuple(tensor.shape), rng)))
    return model.eval()


def save_marian(path, container="safetensors", tags=(), separate=False, **changes):
    """Returns the model of transformers. Ids are shuffled, as they are in OPUS-MT."""
    import torch
    import transformers

    path.mkdir()
    sides = []
    for name, model in (("source", spm()), ("target", spm(70, seed=1))):
        (path / f"{name}.spm").write_bytes(model)
        sides.append(set(Vocabulary(model, None, 1, 2).pieces[3:]))

    def table(file, pieces):
        pieces = random.Random(0).sample(sorted(pieces), len(pieces))
        ids = {piece: i for i, piece in enumerate(["</s>", "<unk>", *tags, *pieces, "<pad>"])}
        (path / file).write_text(json.dumps(ids))
        return len(ids)

    size = target_size = table("vocab.json", sides[0] if separate else sides[0] | sides[1])
    if separate:
        target_size = table("target_vocab.json", sides[1])
    languages = {"source_lang": "en", "target_lang": "de", "separate_vocabs": separate}
    (path / "tokenizer_config.json").write_text(json.dumps(languages))
    settings = {
        "vocab_size": size,
        "decoder_vocab_size": target_size,
        "share_encoder_decoder_embeddings": not separate,
        **_FAIRSEQ_SIZES,
        "activation_function": "swish",
        "scale_embedding": True,
        "pad_token_id": size - 1,
        "decoder_start_token_id": size - 1,
    }
    model = randomise(transformers.MarianMTModel(transformers.MarianConfig(**settings | changes)))
    model.save_pretrained(path)
    if container != "safetensors":
        (path / "model.safetensors").unlink()
        zipped = container == "zip"
        file = path / "pytorch_model.bin"
        torch.save(model.state_dict(), file, _use_new_zipfile_serialization=zipped)
    return model


_FAIRSEQ_SIZES = {
    "d_model": 64,
    "encoder_layers": 2,
    "decoder_layers": 3,
    "encoder_attention_heads": 4,
    "decoder_attention_heads": 4,
    "encoder_ffn_dim": 96,
    "decoder_ffn_dim": 96,
    "max_position_embeddings": 128,
}


def save_bart(path):
    import tokenizers
    import transformers

    bpe = tokenizers.ByteLevelBPETokenizer()
    bpe.train_from_iterator(sentences(200), 300, special_tokens=["<s>", "<pad>", "</s>", "<unk>"])
    config = transformers.BartConfig(vocab_size=bpe.get_vocab_size(), **_FAIRSEQ_SIZES)
    model = randomise(transformers.BartForConditionalGeneration(config))
    model.generation_config.forced_bos_token_id = 0
    model.save_pretrained(path)
    bpe.save(str(path / "tokenizer.json"))
    return model


def save_m2m100(path, nllb=False):
    """With the tokenizer of transformers, unless it is NLLB."""
    import transformers

    path.mkdir()
    (path / "sentencepiece.bpe.model").write_bytes(spm())
    tokenizer = None
    if nllb:
        tags = {"additional_special_tokens": ["deu_Latn", "eng_Latn", "zho_Hans", "zho_Hant"]}
        (path / "special_tokens_map.json").write_text(json.dumps(tags))
        (path / "README.md").write_text("---\nlicense: cc-by-nc-4.0\n---\n")
    else:
        pieces = [
            "<s>",
            "<pad>",
            "</s>",
            "<unk>",
            *sorted(Vocabulary(spm(), None, 1, 2).pieces[3:]),
        ]
        (path / "vocab.json").write_text(json.dumps({p: i for i, p in enumerate(pieces)}))
        files = (str(path / name) for name in ("vocab.json", "sentencepiece.bpe.model"))
        tokenizer = transformers.M2M100Tokenizer(*files, src_lang="en")
        tokenizer.save_pretrained(path)
    config = transformers.M2M100Config(vocab_size=170, tie_word_embeddings=True, **_FAIRSEQ_SIZES)
    model = randomise(transformers.M2M100ForConditionalGeneration(config))
    model.save_pretrained(path)
    return model, tokenizer


def save_bert(path, layers=12):
    """With a vocabulary like XLM-R's, and the integers that older checkpoints hold."""
    import safetensors.numpy
    import transformers

    sizes = {"hidden_size": 48, "intermediate_size": 80, "num_attention_heads": 4}
    config = transformers.BertConfig(vocab_size=70, num_hidden_layers=layers, **sizes)
    model = randomise(transformers.BertModel(config))
    config.save_pretrained(path)
    tensors = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
    for name, tensor in tensors.items():
        if name.endswith("LayerNorm.weight"):
            tensor += 1
    tensors["embeddings.position_ids"] = np.arange(512)[None]
    safetensors.numpy.save_file(tensors, path / "model.safetensors")
    (path / "sentencepiece.bpe.model").write_bytes(spm(kind="unigram"))
    return model


def save_t5(path, dtype="float32", shard="1GB", **changes):
    import torch
    import transformers

    sizes = {"vocab_size": 64, "d_model": 32, "d_kv": 16, "d_ff": 48, "num_layers": 2}
    config = transformers.T5Config(**sizes, num_heads=3, decoder_start_token_id=0, **changes)
    model = randomise(transformers.T5ForConditionalGeneration(config))
    model.to(getattr(torch, dtype)).save_pretrained(path, max_shard_size=shard)
    (path / "spiece.model").write_bytes(spm())
    return model.float()


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
