"""Twins of three stock layers. Away from the CPU, each is the stock layer."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

ONEDNN = torch.backends.mkldnn.is_available() and "512" in torch.backends.cpu.get_cpu_capability()


def in_precision(x: Tensor) -> Tensor:
    """As autocast would convert it for a product on the CPU."""
    mixed = x.is_cpu and torch.is_autocast_enabled("cpu")
    return x.to(torch.get_autocast_dtype("cpu")) if mixed else x


class Embedding(nn.Embedding):
    """Under mixed precision, convert once here and not in each layer that reads the vectors."""

    def forward(self, ids: Tensor) -> Tensor:
        return in_precision(super().forward(ids))


class Linear(nn.Linear):
    """Decode through oneDNN where the layer is as large as an output layer.

    In float32 on AMD processors with AVX-512, it is twice as fast as PyTorch's usual library for
    products. With AVX2 alone it is the slower.
    """

    def forward(self, x: Tensor) -> Tensor:
        if (
            ONEDNN
            and self.out_features >= 1000
            and torch.is_inference_mode_enabled()
            and x.numel() > 32 * self.in_features
            and (x.is_cpu and x.dtype == torch.float32)
            and not torch.is_autocast_enabled("cpu")
        ):
            rows = x.reshape(-1, self.in_features).to_mkldnn()
            return F.linear(rows, self.weight, self.bias).to_dense().view(*x.shape[:-1], -1)
        return F.linear(x, self.weight, self.bias)


class Dropout(nn.Dropout):
    """Eight decisions from each random number, since drawing is the cost. p moves to a 256th."""

    def forward(self, x: Tensor) -> Tensor:
        dropped = round(256 * self.p)
        if not (self.training and x.is_cpu and 0 < dropped < 256):
            return super().forward(x)
        numbers = torch.empty(x.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        random_bytes = numbers.view(torch.uint8)[: x.numel()].view(x.shape)
        keep = random_bytes.ge_(dropped).to(x.dtype)
        return x * keep.mul_(256 / (256 - dropped))
