"""What keeps CUDA safe. All but the last two tests stand in for it on the CPU."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import torch
from support.models import SPECS, save_forerunner, save_ours
from torch.overrides import TorchFunctionMode

from dragoman.backends import torch as torch_backend
from dragoman.backends.compute import Compute
from dragoman.backends.device_lock import device_lock, free_under_lock
from dragoman.boundary import Rows, TokenPair
from dragoman.nn.forerunners import base

RECURRENT = ["rnn", "rnn-additive", "rnn-dot", "deep-att", "gnmt", "moe"]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def decode(backend, steps=3):
    decoding = backend.start()
    slots = np.array(decoding.add([[5, 6, 1]]), np.int32)
    parents = [np.array([min(step - 1, 0)], np.int32) for step in range(steps)]
    return [decoding.step(Rows(slots, parent, slots + 7), 2).log_probs for parent in parents]


def test_threads_take_turns_on_cuda_alone():
    def enter(device_type):
        with device_lock(device_type):
            pass

    with device_lock("cuda"):
        cpu, cuda = (threading.Thread(target=enter, args=[kind]) for kind in ("cpu", "cuda"))
        cpu.start(), cuda.start()
        cpu.join(10), cuda.join(0.1)
        assert not cpu.is_alive() and cuda.is_alive()
    cuda.join(10)
    assert not cuda.is_alive()


def test_graphs_are_not_destroyed_during_anothers_turn():
    owner, graphs = threading.Event(), threading.Event()
    free_under_lock(owner, graphs)
    alive = weakref.ref(graphs)
    with device_lock("cuda"):
        del owner, graphs
        gc.collect()
        assert alive()
    with device_lock("cuda"):
        assert not alive()


def test_all_of_the_backends_work_is_under_the_lock_which_is_never_nested(tmp_path, monkeypatch):
    held, outside = [], []

    @contextmanager
    def lock(device_type):
        assert not held
        held.append(device_type)
        yield
        held.pop()

    class Watch(TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if not held and function.__name__ != "__get__":  # Such as a tensor's device.
                outside.append(function)
            return function(*args, **kwargs or {})

    monkeypatch.setattr(torch_backend, "device_lock", lock)
    backend = Compute("torch", threads=1).open(save_ours(tmp_path, SPECS["t5"]), [0])
    with Watch():
        decode(backend)
        backend.score(pairs := [TokenPair([5, 1], [6, 1])])
        backend.start().align(pairs, 0)
        backend.start().encode([[5, 1]])
    assert outside == []


def recurrent_types(folder, device):
    """Of what the stacked RNNs give under autocast."""
    model, types = torch_backend.load_network(folder).to(device), set()
    for module in model.modules():
        if isinstance(module, torch.nn.RNNBase):
            module.register_forward_hook(lambda _, x, out: types.add(out[0].data.dtype))
    ids, mask = torch_backend.padded([[5, 6, 1], [7, 1]], torch.device(device))
    with torch.autocast(device, torch.bfloat16):
        logits = model.project(model.decode(ids, model.start(ids, mask)))
    logits.float().sum().backward()
    assert logits.dtype == torch.bfloat16
    assert all(p.grad.isfinite().all() for p in model.parameters() if p.grad is not None)
    return types


@pytest.mark.parametrize("architecture", RECURRENT)
def test_stacked_rnns_leave_autocast_where_it_means_float16(tmp_path, monkeypatch, architecture):
    monkeypatch.setattr(base, "FLOAT16_DEVICES", ("cpu",))
    assert recurrent_types(save_forerunner(tmp_path, architecture), "cpu") == {torch.float32}


@needs_cuda
@pytest.mark.parametrize("architecture", RECURRENT)
def test_no_rnn_falls_into_float16_on_cuda(tmp_path, architecture):
    assert recurrent_types(save_forerunner(tmp_path, architecture), "cuda") == {torch.float32}


@needs_cuda
def test_threads_capture_graphs_side_by_side(tmp_path):
    folder = save_ours(tmp_path, SPECS["t5"])
    expected = decode(Compute("torch").open(folder, [0]), 70)
    on_cuda = Compute(precision="float32", device="cuda")
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda _: decode(on_cuda.open(folder, [0]), 70), range(8)):
            assert np.allclose(found, expected, atol=1e-3)
