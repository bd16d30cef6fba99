"""What Marian calls our tensors and settings. The importer and the exporter both go by it."""

from dragoman.models.importers.source import outside_name
from dragoman.spec import TransformerSpec

SETTINGS_ITEM = "special:model.yml"
MULTIPLIER = "_QuantMultA"
"""Ends the name of the number by which Bergamot scales a matrix's input to int8."""

FIXED_SETTINGS = {
    "type": "transformer",
    "transformer-decoder-autoreg": "rnn",
    "dec-cell": "ssru",
    "transformer-preprocess": "",
    "transformer-postprocess": "dan",
    "transformer-postprocess-emb": "d",
    "transformer-postprocess-top": "",
    "transformer-ffn-depth": "2",
    "transformer-no-projection": "false",
    "transformer-train-position-embeddings": "false",
    "right-left": "false",
}
"""With any other value, Marian computes something that we do not."""
ACTIVATIONS = ("relu", "swish")
"""Marian's gelu is an approximation that we do not have."""

_TENSOR_NAMES = {
    r"^source_embedding\.weight": "encoder_Wemb",
    r"^output_bias": "decoder_ff_logit_out_b",
    r"(self|cross)_attention_residual\.norm": r"\1_attention.Wo_ln",
    r"_residual\.norm": ".ffn_ln",
    r"_ln\.weight": "_ln_scale",
    r"\.w_?(\w?)\.weight": r".W\1",
    r"\.w_(\w)\.bias": r".b\1",
    "self_attention": "self",
    "cross_attention": "context",
    "feed_forward": "ffn",
    "recurrence": "rnn",
    r"\.": "_",
}


def marian_name(ours: str, spec: TransformerSpec) -> str:
    if ours == "target_embedding.weight":
        return "decoder_Wemb" if spec.source_vocab_size else "Wemb"
    if ".layers." in ours:
        stack, _, layer, rest = ours.split(".", 3)
        ours = f"{stack}.l{int(layer) + 1}.{rest}"
    return outside_name(ours, _TENSOR_NAMES)


def header_shape(name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The shape that Marian's header states for its tensor `name`, which we store as `shape`."""
    if len(shape) == 1:
        return (1, *shape)
    return shape if "Wemb" in name else shape[::-1]
