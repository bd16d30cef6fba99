"""A command imports only what it needs, since importing is most of a short run."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("command", ["translate", "sync", "status"])
def test_a_command_starts_without_the_heavy_libraries(command):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from dragoman.cli import main; main()"
    )
    run = [sys.executable, "-c", script, command, "--help"]
    imported = subprocess.run(run, capture_output=True, text=True, check=True).stderr.split()
    assert "dragoman.cli.app" in imported
    assert not {"numpy", "torch", "sacrebleu", "huggingface_hub"} & set(imported)
