import pickle
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dragoman.errors import ModelError
from dragoman.models.importers.torch_pickle import _Storage, _Tensor, read_torch_file


def saved(folder, state, zipped):
    torch.save(state, path := folder / "weights.bin", _use_new_zipfile_serialization=zipped)
    return path


@given(
    st.booleans(),
    st.sampled_from([torch.float32, torch.float16, torch.bfloat16, torch.float64]),
    st.lists(st.integers(2, 5), min_size=2, max_size=3),
)
def test_it_reads_what_torch_wrote(tmp_path_factory, zipped, dtype, shape):
    whole = torch.randn(shape, generator=torch.Generator().manual_seed(0)).to(dtype)
    state = {
        "whole": whole,
        "transposed": whole.transpose(0, 1),
        "part": whole[1:, ::2],
        "scalar": torch.tensor(2.5),
        "parameter": torch.nn.Parameter(whole.clone()),
    }
    read = read_torch_file(saved(tmp_path_factory.mktemp("pickle"), state, zipped))
    assert read.keys() == state.keys()
    for name, tensor in state.items():
        assert np.array_equal(read[name], tensor.detach().float().numpy())


@given(st.booleans(), st.floats(0, 0.99), st.integers(1, 255))
def test_damage_is_a_value_error(tmp_path_factory, zipped, where, flip):
    path = saved(tmp_path_factory.mktemp("pickle"), {"a": torch.ones(3, 4)}, zipped)
    content = bytearray(path.read_bytes())
    at = int(where * len(content))
    path.write_bytes(content[:at])
    with pytest.raises((ValueError, ModelError)):
        read_torch_file(path)
    content[at] ^= flip
    path.write_bytes(content)
    with suppress(ValueError, ModelError, OSError):
        assert sum(tensor.size for tensor in read_torch_file(path).values()) <= 12


@pytest.mark.parametrize("container", ["zip", "legacy", "bare"])
def test_code_in_a_checkpoint_is_not_run(tmp_path, container):
    marker = tmp_path / "ran"

    class Payload:
        def __reduce__(self):
            return Path.touch, (marker,)

    path = saved(tmp_path, {"a": Payload()}, container == "zip")
    if container == "bare":
        path.write_bytes(pickle.dumps(Payload()))
    with pytest.raises(ModelError, match="only plain tensors"):
        read_torch_file(path)
    assert not marker.exists()


@pytest.mark.parametrize("layout", [(9, (4,), (1,)), (0, (4,), (-1,)), (0, (10**9,), (0,))])
def test_a_tensor_cannot_reach_outside_its_storage(layout):
    with pytest.raises(ValueError, match="outside"):
        _Tensor(_Storage("0", "F32"), *layout).view(np.zeros(12, np.float32))
