"""A decoder-only model as a Hugging Face folder: its origin's files, with the adapter merged in."""

import shutil
from pathlib import Path

from dragoman.backends.compute import require_torch
from dragoman.checkpoint.adapter import Adapted
from dragoman.checkpoint.decoder_folder import DecoderFolder
from dragoman.errors import ModelError
from dragoman.models.importers.decoder_only import hugging_face
from dragoman.models.importers.resolve import float_weights, origin_of
from dragoman.models.importers.source import Source


def write(folder: DecoderFolder, out: Path) -> None:
    require_torch("this export")  # NumPy has no bfloat16.
    import torch
    from safetensors.torch import load_file, save_file

    weights, origin = float_weights(folder), origin_of(folder)
    base = weights.base if isinstance(weights, Adapted) else weights
    if not isinstance(base, hugging_face.HuggingFaceCheckpoint):
        raise ModelError(f"{folder.name} comes from GGUF; start from a model in safetensors")
    adapter = weights.adapter if isinstance(weights, Adapted) else {}
    names = [f"{name.removesuffix('.up')}.weight" for name in adapter if name.endswith(".up")]
    changed = {base.stored_name(name): name for name in names}
    for file in (*hugging_face.FILES, f"{hugging_face.WEIGHT_FILE}.index.json"):
        if (origin / file).exists():
            shutil.copyfile(origin / file, out / file)
    for shard in Source(origin, folder.name).shards(hugging_face.WEIGHT_FILE):
        tensors = load_file(origin / shard)
        for key, tensor in tensors.items():
            if name := changed.get(hugging_face.PREFIX.sub("", key)):
                tensors[key] = torch.from_numpy(weights.tensor(name)).to(tensor.dtype)
        save_file(tensors, out / shard, {"format": "pt"})
        shutil.copymode(out / "config.json", out / shard)  # safetensors ignores the umask.
