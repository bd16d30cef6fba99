"""The settings that a new run gets unless it is given others. docs/training.md lists them."""

from dataclasses import dataclass, replace
from typing import Any

from dragoman.decoder_spec import DecoderSpec
from dragoman.errors import InputError
from dragoman.spec import TransformerSpec
from dragoman.training.recipe import Budget, Recipe, Shape


@dataclass(frozen=True)
class Preset:
    shape: Shape
    recipe: Recipe
    budget: Budget

    @property
    def follows_equation_3(self) -> bool:
        """The paper's learning rate depends on the width and on the warm-up."""
        return self.recipe.schedule == "inverse_sqrt"


_CPU_SHAPE = Shape(
    vocab_size=4000,
    encoder_layers=3,
    decoder_layers=2,
    d_model=192,
    d_ff=512,
    heads=4,
    norm_position="pre",
    initialisation="identity",
    search="plain",
)
_CPU_RECIPE = Recipe(
    optimizer="muon",
    learning_rate=7e-3,
    warmup_steps=40,
    schedule="linear",
    weight_decay=0.1,
    clip_norm=1.0,
    dropout=0.05,
    batch_tokens=1200,
    strands=1,
    averaged_share=0.1,
    validations=5,
)
PRESETS = {
    "tiny": Preset(_CPU_SHAPE, _CPU_RECIPE, Budget("epochs", 4)),
    "small": Preset(
        replace(_CPU_SHAPE, encoder_layers=4, decoder_layers=3),
        replace(
            _CPU_RECIPE,
            learning_rate=4.5e-3,
            dropout=0.25,
            batch_tokens=2000,
            averaged_share=0.2,
            validations=10,
        ),
        Budget("epochs", 20),
    ),
    "medium": Preset(
        replace(_CPU_SHAPE, vocab_size=8000, encoder_layers=4, decoder_layers=3),
        replace(
            _CPU_RECIPE,
            learning_rate=6e-3,
            weight_decay=0.3,
            dropout=0.2,
            consistency=5.0,
            batch_tokens=4000,
            averaged_share=0.2,
            validations=10,
        ),
        Budget("epochs", 30),
    ),
    "student": Preset(
        Shape(
            vocab_size=8000,
            decoder_layers=2,
            d_model=256,
            d_ff=1536,
            decoder_history="ssru",
            initialisation="identity",
        ),
        replace(_CPU_RECIPE, learning_rate=3e-3, rounded=True),
        Budget("epochs", 6),
    ),
    "base": Preset(Shape(), Recipe(), Budget("steps", 100_000)),
    "big": Preset(
        Shape(d_model=1024, d_ff=4096, heads=16),
        Recipe(learning_rate=(1024 * 4000) ** -0.5, dropout=0.3, averaged=20, averaged_share=0.04),
        Budget("steps", 300_000),
    ),
}
PARSER_PRESETS = {
    "tiny": Preset(
        replace(_CPU_SHAPE, vocab_size=30_000, encoder_layers=4),
        replace(
            _CPU_RECIPE, learning_rate=3.5e-3, dropout=0.1, batch_tokens=1600, confident_share=0.5
        ),
        Budget("epochs", 10),
    ),
    "small": Preset(
        replace(_CPU_SHAPE, vocab_size=30_000, encoder_layers=6),
        replace(
            _CPU_RECIPE,
            learning_rate=4.5e-3,
            dropout=0.15,
            word_dropout=0.12,
            batch_tokens=2400,
            strands=2,
            averaged_share=0.15,
            confident_share=0.5,
        ),
        Budget("epochs", 15),
    ),
    "paper": Preset(
        Shape(
            vocab_size=16_000, encoder_layers=4, decoder_layers=4, d_model=1024, d_ff=4096, heads=16
        ),
        Recipe(
            learning_rate=(1024 * 4000) ** -0.5,
            dropout=0.3,
            batch_tokens=4096,
            strands=1,
            confident_share=0.5,
        ),
        Budget("steps", 50_000),
    ),
}


def _forerunner(layers: tuple[int, int], width: int, rate: float) -> Preset:
    shape = replace(_CPU_SHAPE, encoder_layers=layers[0], decoder_layers=layers[1], d_ff=width)
    return Preset(shape, replace(_CPU_RECIPE, learning_rate=rate), Budget("epochs", 5))


FORERUNNER_PRESETS = {
    "ffnn": Preset(
        replace(_CPU_SHAPE, vocab_size=10_000, d_model=128, d_ff=128),
        replace(
            _CPU_RECIPE, learning_rate=3.5e-3, dropout=0.0, label_smoothing=0.0, weight_decay=0.0
        ),
        Budget("steps", 600),
    ),
    "rnn": _forerunner((2, 2), 256, 7e-3),
    "rnn-additive": _forerunner((1, 1), 192, 7e-3),
    "rnn-dot": _forerunner((2, 2), 256, 7e-3),
    "conv": _forerunner((4, 3), 192, 7e-3),
    "bytenet": _forerunner((5, 5), 160, 4e-3),
    "deep-att": _forerunner((3, 2), 160, 7e-3),
    "gnmt": _forerunner((3, 3), 192, 7e-3),
    "moe": _forerunner((3, 2), 192, 7e-3),
}
FINETUNE_BUDGET = Budget("epochs", 3)
REWARD_CHANGES = {"reward_samples": 8, "dropout": 0.0, "label_smoothing": 0.0}
"""What `--expected-reward` changes in the recipe of fine-tuning."""


def presets_for(architecture: str, task: str) -> dict[str, Preset]:
    if architecture == "transformer":
        return PARSER_PRESETS if task == "parse" else PRESETS
    if architecture not in FORERUNNER_PRESETS:
        names = ", ".join(FORERUNNER_PRESETS)
        raise InputError(f"there is no --arch {architecture!r}; choose transformer, {names}")
    preset = FORERUNNER_PRESETS[architecture]
    if task != "parse":
        return {"tiny": preset}
    if architecture == "ffnn":
        raise InputError("ffnn sees one word at a time, and cannot parse; choose another --arch")
    parser = PARSER_PRESETS["tiny"]
    shape = replace(preset.shape, vocab_size=parser.shape.vocab_size)
    recipe = replace(parser.recipe, learning_rate=preset.recipe.learning_rate)
    return {"tiny": Preset(shape, recipe, parser.budget)}


def find_preset(name: str, architecture: str, task: str) -> Preset:
    if name not in (presets := presets_for(architecture, task)):
        raise InputError(f"there is no such preset as {name!r} here; choose {', '.join(presets)}")
    return presets[name]


def student_recipe(preset: Preset, budget: Budget) -> Recipe:
    """`tiny` has almost no noise, since it is made for a few passes. A student with more passes
    is worth R-Drop and smaller batches: it is trained once, and run often."""
    if preset is not PRESETS["tiny"] or budget.unit != "epochs" or budget.amount < 6:
        return preset.recipe
    return replace(
        preset.recipe,
        learning_rate=5e-3,
        weight_decay=0.18,
        dropout=0.08,
        consistency=3.0,
        batch_tokens=700,
    )


def finetune_recipe(spec: TransformerSpec) -> Recipe:
    # T5's weights are far larger than other models', and a post-norm model is the touchiest.
    is_t5, post_norm = not spec.scale_attention, spec.norm_position == "post"
    return Recipe(
        learning_rate=1e-3 if is_t5 else 1e-4 if post_norm else 5e-4,
        warmup_steps=1 if is_t5 else 20,
        schedule="linear",
        decay_share=1.0,
        beta2=0.999,
        clip_norm=1.0,
        dropout=0.0 if is_t5 else 0.1,
        label_smoothing=0.0 if is_t5 else 0.1,
        batch_tokens=600,
        strands=2,
        averaged=1,
        validations=3,
    )


def lora_recipe(spec: TransformerSpec | DecoderSpec) -> Recipe:
    """Thin matrices that start at zero take a higher rate than the model's own."""
    if isinstance(spec, DecoderSpec):
        usual = finetune_recipe(TransformerSpec(vocab_size=1))
        changes: dict[str, Any] = {"dropout": 0.0, "label_smoothing": 0.0, "warmup_steps": 5}
        return replace(usual, learning_rate=1e-3, batch_tokens=400, strands=1, **changes)
    usual = finetune_recipe(spec)
    is_t5 = not spec.scale_attention
    return replace(usual, learning_rate=(10 if is_t5 else 3) * usual.learning_rate)
