"""CTranslate2 as the peer: its environment, its converted model, and its command."""

import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.common.measure import DRAGOMAN, WORK, environment
from dragoman.checkpoint.folder import SOURCE_SPM, ModelFolder

REQUIREMENTS = ("ctranslate2==4.9.4", "sentencepiece")


class Peer:
    def __init__(self, model: str, target: str, device: str = "cpu") -> None:
        """`model` is a T5 model's hub id."""
        pulled = subprocess.check_output([*DRAGOMAN, "models", "pull", model], text=True)
        self.folder = ModelFolder.open(Path(pulled.strip()))
        self.prefix = next(r.prefix for r in self.folder.config.routes if r.target == target)
        self.device = device
        self.path = WORK / f"ct2-{model.replace('/', '-')}"
        if not (self.path / "spiece.model").exists():
            converter = Path(sys.executable).with_name("ct2-transformers-converter")
            options = ["--quantization", "int8", "--force", "--output_dir", self.path]
            subprocess.run([converter, "--model", model, *options], check=True, capture_output=True)
            shutil.copy(self.folder.path / SOURCE_SPM, self.path / "spiece.model")

    def command(self, setting: str, beam: int) -> list[str]:
        """`setting` is WORKERSxTHREADSxBATCH, with "-packed" for packed weights, which help on
        Intel. With a batch of 1, it answers each line at once."""
        python = environment("ctranslate2", *REQUIREMENTS) / "python"
        sizes, _, packed = setting.partition("-")
        options = dict(zip(("workers", "threads", "batch"), sizes.split("x"), strict=True))
        options |= {"prefix": self.prefix, "beam": str(beam), "device": self.device}
        flags = [f"--{name}={value}" for name, value in options.items()]
        packing = ["env", f"CT2_USE_EXPERIMENTAL_PACKED_GEMM={int(bool(packed))}"]
        return [
            *packing,
            str(python),
            str(Path(__file__).with_name("peer_ctranslate2.py")),
            str(self.path),
            *flags,
        ]
