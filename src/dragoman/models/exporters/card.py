"""The model card of an export: what the model is, where it comes from, and how to load it."""

import json
from pathlib import Path

from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.checkpoint.folder import ModelFolder
from dragoman.models.routing.router import named_pairs, prompts_of

_TRANSFORMERS = """from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForSeq2SeqLM.from_pretrained(folder)
[ids] = model.generate(**tokenizer({before}text, return_tensors="pt"))
print(tokenizer.decode(ids, skip_special_tokens=True))"""
_CTRANSLATE2 = """import ctranslate2, sentencepiece

source = sentencepiece.SentencePieceProcessor(f"{{folder}}/source.spm")
target = sentencepiece.SentencePieceProcessor(f"{{folder}}/target.spm")
pieces = {tags} + source.encode({prefix} + text, out_type=str)
[result] = ctranslate2.Translator(folder).translate_batch([pieces])
print(target.decode(result.hypotheses[0]))"""
_CHAT = """from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(folder)
model = AutoModelForCausalLM.from_pretrained(folder)
messages = {messages}
messages[-1]["content"] = messages[-1]["content"].replace("TEXT", text)
prompt = tokenizer.apply_chat_template(
    messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
)
[ids] = model.generate(**prompt, do_sample=False, max_new_tokens=200)
print(tokenizer.decode(ids[prompt["input_ids"].shape[1] :], skip_special_tokens=True))"""


def write_card(folder: ModelFolder | DecoderFolder, format: str, out: Path) -> None:
    config, origin = folder.config, folder.config.origin
    if isinstance(folder, DecoderFolder):
        pairs, code = [folder.config.tuned_for] if folder.config.tuned_for else [], _chat(folder)
        kind, is_tuned = "a decoder-only Transformer", bool(pairs)
    else:
        pairs, code = list(named_pairs(folder.config)), _encoder_decoder(folder, format)
        spec, is_tuned = folder.config.spec, origin.name.endswith(", fine-tuned")
        layers = f"{spec.encoder_layers} + {spec.decoder_layers} layers"
        kind = f"a Transformer with {layers} of width {spec.d_model}"
    base = origin.name.partition(", fine-tuned")[0] if origin.revision else None
    metadata = {
        "pipeline_tag": "translation",
        "library_name": None if format == "firefox" else format,
        "language": sorted({language for pair in pairs for language in pair}),
        "license": config.licence,
        "base_model": base,
    }
    how = "fine-tuned" if is_tuned else "exported" if origin.name else "trained"
    facts = [f"This is {kind}. It was {how} with Dragoman."]
    if pairs:
        facts.append(f"It translates {', '.join(f'{a} to {b}' for a, b in pairs[:20])}.")
    if base:
        facts.append(f"It comes from `{base}`, at revision `{origin.revision}`.")
    head = (f"{key}: {json.dumps(value)}" for key, value in metadata.items() if value)
    parts = ["\n".join(["---", *head, "---"]), "# A translation model", " ".join(facts)]
    if code:
        start = 'folder, text = "PATH/OF/THIS/FOLDER", "A sentence."'
        parts += ["## Use", f"```python\n{start}\n\n{code}\n```"]
    parts += ["## Limits", "It may lose, change or invent words, so have a person read its output."]
    (out / "README.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


def _encoder_decoder(folder: ModelFolder, format: str) -> str:
    route = folder.config.routes[0]
    if format == "transformers":
        before = f"{route.tag} " if route.tag else route.prefix
        return _TRANSFORMERS.format(before=f"{before!r} + " if before else "")
    if format == "ctranslate2":
        return _CTRANSLATE2.format(tags=[route.tag] if route.tag else [], prefix=repr(route.prefix))
    return ""


def _chat(folder: DecoderFolder) -> str:
    """The prompt is the one that the model was taught to answer."""
    prompts, (source, target) = prompts_of(folder), folder.config.tuned_for or ("en", "de")
    values = {"source": prompts.name(source), "target": prompts.name(target), "text": "TEXT"}
    messages = [each._asdict() for each in prompts.messages(values)]
    return _CHAT.format(messages=json.dumps(messages, indent=4, ensure_ascii=False))
