"""The two layers that every model here uses."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Embedding(nn.Embedding):
    """A vector for each token. The same table scores tokens on the way out ("tied weights")."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__(size, width)
        nn.init.normal_(self.weight, std=0.5 * width**-0.5)

    def forward(self, ids: Tensor) -> Tensor:  # (...) -> (..., D)
        vectors: Tensor = super().forward(ids) * self.embedding_dim**0.5
        if ids.is_cpu and torch.is_autocast_enabled("cpu"):  # mixed precision: convert once, here
            return vectors.to(torch.get_autocast_dtype("cpu"))
        return vectors

    def scores(self, features: Tensor) -> Tensor:  # (..., D) -> (..., V)
        if torch.is_inference_mode_enabled() and len(features) > 32 and _one_dnn(features):
            return F.linear(features.to_mkldnn(), self.weight).to_dense()
        return F.linear(features, self.weight)


def _one_dnn(x: Tensor) -> bool:
    """PyTorch's other library for products is twice as fast in float32 on AMD processors."""
    return x.is_cpu and x.dtype == torch.float32 and torch.backends.mkldnn.is_available()


class Dropout(nn.Dropout):
    """nn.Dropout, with eight decisions from each random number: on a CPU, drawing is the cost."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.p == 0 or x.device.type != "cpu":
            return super().forward(x)
        numbers = torch.empty(x.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
        random_bytes = numbers.view(torch.uint8)[: x.numel()].view(x.shape)
        dropped = min(round(256 * self.p), 255)
        keep = random_bytes.ge_(dropped).to(x.dtype)
        return x * keep.mul_(256 / (256 - dropped))
