"""What several test modules share."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
T5_SMALL = "google-t5/t5-small"
DRAGOMAN = [sys.executable, "-m", "dragoman"]


def shared(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs the corpus {name} in a folder `shared` beside the project")
    return path


def cli(*arguments, stdin=b"", **environment):
    result = subprocess.run(
        [*DRAGOMAN, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        env=os.environ | environment,
        timeout=600,
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result


def assert_fails(result, status, *words):
    """With one line that holds the words."""
    assert result.returncode == status, result.stderr
    assert len(result.stderr.splitlines()) == 1, result.stderr
    for word in words:
        assert word in result.stderr
