"""Firefox's files, written from the format's description and with none of the product's code."""

import io
import struct
from functools import cache

import numpy as np
import sentencepiece

from support.models import sentences

MODEL, LEXICAL = "model.enes.intgemm.alphas.bin", "lex.50.50.enes.s2t.bin"


@cache
def marian_spm(size=64):
    """With Marian's ids: 0 ends and 1 is unknown."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences(300)),
        model_writer=model,
        model_type="bpe",
        vocab_size=size,
        eos_id=0,
        unk_id=1,
        bos_id=-1,
        minloglevel=2,
    )
    return model.getvalue()


def random_weights(size=64, source_size=None, d=64, d_ff=128, depths=(2, 2), source_gain=1):
    """By Marian's names and in its shapes: a matrix is [in, out].

    `source_gain` scales up cross-attention, so that different sources give different outputs.
    """
    rng, weights = np.random.default_rng(0), {}

    def add(name, rows, columns, scale, mean=0):
        weights[name] = (mean + scale * rng.standard_normal((rows, columns))).astype("f")

    def sublayer(prefix, norm, **matrices):
        for letter, (rows, columns) in matrices.items():
            add(f"{prefix}_{letter}", rows, columns, 0.7 / rows**0.5)
            if letter != "W":
                add(f"{prefix}_b{letter[1]}", 1, columns, 0.1)
        add(f"{prefix}_{norm}_ln_scale", 1, d, 0.1, mean=1)
        add(f"{prefix}_{norm}_ln_bias", 1, d, 0.05)

    tables = {"encoder_Wemb": source_size, "decoder_Wemb": size} if source_size else {"Wemb": size}
    for name, rows in tables.items():
        add(name, rows, d, d**-0.5)
    add("decoder_ff_logit_out_b", 1, size, 0.05)
    for stack, depth in zip(("encoder", "decoder"), depths, strict=True):
        for layer in (f"{stack}_l{n + 1}" for n in range(depth)):
            attention = f"{layer}_{'self' if stack == 'encoder' else 'context'}"
            sublayer(attention, "Wo", Wq=(d, d), Wk=(d, d), Wv=(d, d), Wo=(d, d))
            sublayer(f"{layer}_ffn", "ffn", W1=(d, d_ff), W2=(d_ff, d))
            if stack == "decoder":
                sublayer(f"{layer}_rnn", "ffn", W=(d, d), Wf=(d, d))
                weights[f"{attention}_Wo"] *= source_gain
    # Or the model would only repeat the token that it reads.
    weights[f"decoder_l{depths[1]}_ffn_ffn_ln_scale"] *= rng.choice([-1, 1], d).astype("f")
    return weights


def container(weights, settings, kind=0x4101):
    """`kind` is the type of the matrices."""
    items = []
    for name, values in weights.items():
        is_matrix = len(values) > 1
        if not is_matrix or kind == 0x0404:
            items.append((name, 0x0404, values.shape, values.tobytes()))
        else:
            most, dtype = (127, "i1") if kind == 0x4101 else (1024, "<i2")
            scale = np.float32(most / np.abs(values).max())
            stored = np.rint((values if "Wemb" in name else values.T) * scale).astype(dtype)
            items.append((name, kind, values.shape, stored.tobytes() + scale.tobytes()))
        if is_matrix and name != "encoder_Wemb":
            owner = "none" if "Wemb" in name else name
            items.append((f"{owner}_QuantMultA", 0x0404, (1, 1), struct.pack("<f", 127 / 5)))
            if owner == "none":
                items.append((f"{name}_QuantMultA", 0x4101, (1, 1), struct.pack("<bf", 127, 5)))
    text = "".join(f"{key}: {value}\n" for key, value in settings.items()).encode() + b"\0"
    items.append(("special:model.yml", 0x0101, (len(text),), text))

    headers = names = shapes = data = b""
    for name, item_type, shape, stored in items:
        stored += bytes(-len(stored) % 256)
        headers += struct.pack("<4Q", len(name) + 1, item_type, len(shape), len(stored))
        names += name.encode() + b"\0"
        shapes += np.array(shape, "<i4").tobytes()
        data += stored
    head = struct.pack("<2Q", 1, len(items)) + headers + names + shapes
    padding = 256 - (len(head) + 8) % 256
    return head + struct.pack("<Q", padding) + bytes(padding) + data


def settings_of(weights, **changes):
    """In `changes`, an underscore stands for a hyphen."""
    tables = [weights[name] for name in weights if "Wemb" in name]
    return {
        "type": "transformer",
        "dim-emb": tables[0].shape[1],
        "dim-vocabs": [len(tables[0]), len(tables[-1])],
        "enc-depth": sum(name.endswith("self_Wq") for name in weights),
        "dec-depth": sum(name.endswith("context_Wq") for name in weights),
        "transformer-heads": 8,
        "transformer-dim-ffn": weights["encoder_l1_ffn_W1"].shape[1],
        "transformer-ffn-activation": "relu",
        "transformer-decoder-autoreg": "rnn",
        "dec-cell": "ssru",
        "transformer-preprocess": '""',
        "transformer-postprocess": "dan",
        "tied-embeddings": "true",
        "tied-embeddings-all": str(len(tables) == 1).lower(),
    } | {key.replace("_", "-"): value for key, value in changes.items()}


def with_checksum(body):
    total = 0
    for word in np.frombuffer(body, "<u8", len(body) // 8).tolist():
        total ^= (word + 0x9E3779B9 + (total << 6) + (total >> 2)) % 2**64
    return struct.pack("<2Q", 0xF11A48D5013417F5, total) + body


def lexical(source_size=64, size=64, first=8):
    """Piece s has the ids s + 1 to s + 3. As in Firefox's files, the last piece has no offset."""
    offsets = 3 * np.arange(source_size, dtype="<u8")
    ids = (np.add.outer(np.arange(source_size - 1), [1, 2, 3]) % size).astype("<u4")
    counts = struct.pack("<4Q", first, 3, len(offsets), ids.size)
    return with_checksum(counts + offsets.tobytes() + ids.tobytes())


def save_firefox(path, weights=None, kind=0x4101, **changes):
    path.mkdir(exist_ok=True)
    weights = weights or random_weights()
    settings = settings_of(weights, **changes)
    sizes = [len(weights[name]) for name in weights if "Wemb" in name]
    (path / MODEL).write_bytes(container(weights, settings, kind))
    (path / LEXICAL).write_bytes(lexical(sizes[0], sizes[-1]))
    for prefix, size in zip(["src", "trg"] if len(sizes) > 1 else [""], sizes, strict=True):
        (path / f"{prefix}vocab.esen.spm").write_bytes(marian_spm(size))
    return path


def log_probs(weights, source, target):
    """The forward pass as Marian has it, a token at a time: of each of the target's tokens."""
    w = weights
    source_table, table = (w.get(f"{s}_Wemb", w.get("Wemb")) for s in ("encoder", "decoder"))
    d = table.shape[1]

    def position(t):
        angles = t / 10000 ** (np.arange(d // 2) / (d // 2 - 1))
        return np.concatenate([np.sin(angles), np.cos(angles)])

    def affine(x, p, letter):
        return x @ w[f"{p}_W{letter}"] + w[f"{p}_b{letter}"]

    def norm(x, p):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-6)
        return x * w[f"{p}_ln_scale"] + w[f"{p}_ln_bias"]

    def attend(x, seen, p):
        q, k, v = (affine(x if m == "q" else seen, p, m).reshape(-1, 8, d // 8) for m in "qkv")
        scores = np.exp(np.einsum("qhd,khd->qhk", q, k) / (d // 8) ** 0.5)
        heads = np.einsum("qhk,khd->qhd", scores / scores.sum(-1, keepdims=True), v)
        return norm(x + affine(heads.reshape(-1, d), p, "o"), f"{p}_Wo")

    def feed(x, p):
        return norm(x + affine(affine(x, p, 1).clip(0), p, 2), f"{p}_ffn")

    def layers(stack):
        return [name[:-7] for name in w if name.startswith(stack) and name.endswith("_ffn_W1")]

    memory = np.array([source_table[i] * d**0.5 + position(t) for t, i in enumerate(source)])
    for p in layers("encoder"):
        memory = feed(attend(memory, memory, f"{p}_self"), f"{p}_ffn")
    cells, word, found = {}, np.zeros((1, d)), []
    for t, i in enumerate(target):
        x = word + position(t)
        for p in layers("decoder"):
            f = 1 / (1 + np.exp(-affine(x, f"{p}_rnn", "f")))
            cells[p] = f * cells.get(p, 0) + (1 - f) * (x @ w[f"{p}_rnn_W"])
            x = norm(x + cells[p].clip(0), f"{p}_rnn_ffn")
            x = feed(attend(x, memory, f"{p}_context"), f"{p}_ffn")
        [logits] = x @ table.T + w["decoder_ff_logit_out_b"]
        found.append(logits[i] - np.log(np.exp(logits).sum()))
        word = table[i][None] * d**0.5
    return np.array(found)


def candidates(shortlist, source):
    """The ids that a lexical shortlist allows for these source pieces."""
    lists = (shortlist.ids[shortlist.offsets[s] : shortlist.offsets[s + 1]] for s in source)
    return {*range(shortlist.first), *np.concatenate([*lists]).tolist()}
