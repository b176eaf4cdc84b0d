"""Where to compute, and in what precision."""

import os

import torch

from wordbyword.errors import WordByWordError

# The CPU's bfloat16 library keeps a compiled kernel for every shape it meets. Bound its two
# caches, which it sizes on first use, so that memory levels off however batch shapes vary.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "768")
os.environ.setdefault("LRU_CACHE_CAPACITY", "1")


def choose_device(name: str = "auto") -> torch.device:
    """CUDA if there is a GPU, else the CPU. Apple's "mps" is used only when asked for."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda", "mps") or (":" in name and not index.isdecimal()):
        raise WordByWordError(f"unknown device {name!r}: choose auto, cpu, cuda, cuda:N or mps")
    count = {"cpu": lambda: 1, "cuda": torch.cuda.device_count, "mps": torch.mps.device_count}
    if int(index or 0) >= count[kind]():
        raise WordByWordError(
            f"PyTorch {torch.__version__} finds no device {name!r}. Use device cpu, "
            "or install a build of PyTorch for your GPU and check its driver"
        )
    return torch.device(name)


def choose_precision(name: str, device: torch.device) -> torch.dtype:
    """For "auto", sixteen bits only where the hardware computes in them: emulation is slower."""
    if name != "auto":
        named: torch.dtype = getattr(torch, name)
        return named
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0]
        return torch.bfloat16 if native >= 8 else torch.float16 if native == 7 else torch.float32
    if device.type == "cpu" and torch.backends.mkldnn.is_available():
        return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    return torch.float32
