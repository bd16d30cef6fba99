"""The models and the installations that the benchmark times."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common.measure import WORK
from benchmarks.performance.rows import NOW, RELEASED


@dataclass(frozen=True)
class Subject:
    name: str
    model: str
    source: str
    target: str
    lines: list[str]
    references: list[str]
    released: Path | None
    """The last release's Python, if that can run the model."""

    def installations(self) -> dict[str, list[str]]:
        """For each system, the command that starts its Python."""
        pythons = {NOW: [sys.executable]}
        if self.released:
            # It has models of its own, since it could not open those of a later release.
            home = f"DRAGOMAN_HOME={WORK / 'released-home'}"
            pythons[RELEASED] = ["env", home, str(self.released)]
        return pythons

    def folder(self, system: str) -> str:
        """Two releases that shared a folder would each pack its weights anew."""
        if system != RELEASED or not Path(self.model).is_dir():
            return self.model
        if not (copy := WORK / f"released-{self.name}").exists():
            shutil.copytree(self.model, copy)
        return str(copy)

    def flags(self, system: str) -> list[str]:
        return ["-m", self.folder(system), "--from", self.source, "--to", self.target]

    def install(self) -> None:
        for system, python in self.installations().items():
            pull = [*python, "-m", "dragoman", "models", "pull", self.folder(system)]
            subprocess.run(pull, check=True, stdout=subprocess.DEVNULL)
