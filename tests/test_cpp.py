"""Builds and runs the engine's own tests, which are in cpp/tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT

from dragoman import _engine


def kernels_that_pass(name, *options):
    if not shutil.which("cmake"):
        pytest.skip("needs CMake")
    build = ROOT / "build" / f"test-{name}"
    for command in (
        ["cmake", "-S", ROOT, "-B", build, "-DDRAGOMAN_TESTS=ON", *options],
        ["cmake", "--build", build, "--parallel", str(os.cpu_count())],
        [build / "engine_test"],
    ):
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.split()


def test_each_kernel_equals_its_twin():
    assert kernels_that_pass("native", "-DCMAKE_BUILD_TYPE=Release") == _engine.instruction_sets()


def test_avx512_kernels_equal_their_twins_under_emulation():
    if "avx2" not in _engine.instruction_sets():
        pytest.skip("the emulation runs on AVX2")
    if not any(Path(root, "include/simde").exists() for root in ("/usr", "/usr/local")):
        assert not os.environ.get("CI"), "SIMDe is missing"
        pytest.skip("needs SIMDe (the Debian package libsimde-dev)")
    assert kernels_that_pass("emulated", "-DDRAGOMAN_EMULATE=ON") == ["avx512-vnni", "avx512"]


@pytest.mark.slow
@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_sanitizers_find_nothing(sanitizers):
    options = ["-DCMAKE_CXX_FLAGS=-O1", f"-DDRAGOMAN_SANITIZE={sanitizers}"]
    assert kernels_that_pass(sanitizers.split(",")[0], *options) == _engine.instruction_sets()
