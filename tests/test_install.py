"""The plain install, as a user gets it."""

import subprocess
import sys

import pytest
from support import ROOT, T5_SMALL


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_translates_with_no_torch_in_under_250_mb(tmp_path, monkeypatch, origin):
    def run(*command):
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DRAGOMAN_HOME", str(tmp_path / "home"))
    requirement = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)  # By way of the sdist.
        [requirement] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "env")
    run("env/bin/pip", "install", requirement)
    assert "torch" not in run("env/bin/pip", "list")
    command = ["env/bin/dragoman", "translate", "-m", T5_SMALL, "--from", "auto"]
    assert run(*command, "The <b>dog</b> is small.") == "Der <b>Hund</b> ist klein.\n"
    megabytes = int(run("du", "-sk", "env").split()[0]) * 1024 / 1e6
    print(f"{megabytes:.0f} MB from {origin}, with pip and setuptools")
    assert megabytes < 250
