"""Builds and runs the engine's own tests, which are in cpp/tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import ROOT

from dragoman.backends import _engine


def kernels_that_pass(name, *options, emulator=()):
    if not shutil.which("cmake"):
        pytest.skip("needs CMake")
    build = ROOT / "build" / f"test-{name}"
    for command in (
        ["cmake", "-S", ROOT, "-B", build, "-DDRAGOMAN_TESTS=ON", *options],
        ["cmake", "--build", build, "--parallel", str(os.cpu_count())],
        [*emulator, build / "engine_test"],
    ):
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.split()


def test_each_kernel_equals_its_twin():
    assert kernels_that_pass("native", "-DCMAKE_BUILD_TYPE=Release") == _engine.instruction_sets()


def needs(found, package):
    if not found:
        assert not os.environ.get("CI"), f"{package} is missing"
        pytest.skip(f"needs the Debian package {package}")


def test_avx512_and_vnni_kernels_equal_their_twins_under_emulation():
    if "avx2" not in _engine.instruction_sets():
        pytest.skip("the emulation runs on AVX2")
    roots = ("/usr", "/usr/local")
    needs(any(Path(root, "include/simde").exists() for root in roots), "libsimde-dev")
    passed = kernels_that_pass("emulated", "-DDRAGOMAN_EMULATE=ON")
    assert passed == ["avx512-vnni", "avx-vnni", "avx512"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("processor", "expected"), [("neoverse-n1", ["neon", "portable"]), ("cortex-a72", ["portable"])]
)
def test_arm_kernels_equal_their_twins_under_qemu(processor, expected):
    if "neon" in _engine.instruction_sets():
        pytest.skip("they run natively here")
    needs(shutil.which("qemu-aarch64"), "qemu-user")
    needs(compiler := shutil.which("aarch64-linux-gnu-g++"), "g++-aarch64-linux-gnu")
    options = {
        "SYSTEM_NAME": "Linux",
        "SYSTEM_PROCESSOR": "aarch64",
        "CXX_COMPILER": compiler,
        "CXX_FLAGS": "-O1",
    }
    flags = (f"-DCMAKE_{name}={value}" for name, value in options.items())
    qemu = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", processor]
    assert kernels_that_pass("arm", *flags, emulator=qemu) == expected


@pytest.mark.slow
@pytest.mark.parametrize("sanitizers", ["address,undefined", "thread"])
def test_sanitizers_find_nothing(sanitizers):
    options = ["-DCMAKE_CXX_FLAGS=-O1", f"-DDRAGOMAN_SANITIZE={sanitizers}"]
    assert kernels_that_pass(sanitizers.split(",")[0], *options) == _engine.instruction_sets()
