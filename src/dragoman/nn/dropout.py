"""Dropout (section 5.4 of the paper)."""

import torch
from torch import Tensor, nn


class Dropout(nn.Dropout):
    """On a CPU, PyTorch's own draws one random number for each value, on one thread. This draws
    one for every four."""

    def forward(self, x: Tensor) -> Tensor:  # [...] -> [...]
        if not self.training or not 0 < self.p < 1 or x.device.type != "cpu":
            return super().forward(x)
        bits = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.int16)[: x.numel()].view(x.shape) >= int(self.p * 65536) - 32768
        return x * kept.view(torch.uint8).to(x.dtype).mul_(1 / (1 - self.p))
