"""Where to compute, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from wordbyword.errors import WordByWordError, log
from wordbyword.fast.cores import sharing_cores
from wordbyword.fast.kernels import bounded_kernel_caches


def choose_device(name: str = "auto") -> torch.device:
    """CUDA if there is a GPU that works, else the CPU. Apple's "mps" is used only if asked for."""
    if name == "auto":
        try:
            return choose_device("cuda" if torch.cuda.is_available() else "cpu")
        except WordByWordError as error:
            log.warning(f"using the CPU, because {error}")
            return torch.device("cpu")
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda", "mps") or (":" in name and not index.isdecimal()):
        raise WordByWordError(f"unknown device {name!r}: choose auto, cpu, cuda, cuda:N or mps")
    count = {"cpu": lambda: 1, "cuda": torch.cuda.device_count, "mps": torch.mps.device_count}
    if int(index or 0) >= count[kind]():
        raise WordByWordError(
            f"PyTorch {torch.__version__} finds no device {name!r}. Use device cpu, "
            "or install a build of PyTorch for your GPU and check its driver"
        )
    try:  # a build finds older cards than it has kernels for
        (torch.ones(1, device=name) + 1).item()
    except RuntimeError as error:
        raise WordByWordError(
            f"PyTorch {torch.__version__} cannot run on {name!r} ({str(error).splitlines()[0]}). "
            "Install a build for your GPU, or use device cpu"
        ) from error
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
        return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
    return torch.float32


def needs_scaling(precision: torch.dtype, device: torch.device) -> bool:
    """float16 loses small gradients. cuDNN's GRU runs in it even when bfloat16 is asked for."""
    return precision == torch.float16 or (precision == torch.bfloat16 and device.type == "cuda")


@contextmanager
def computing_on(device: torch.device) -> Iterator[None]:
    """Be a good neighbour while the block runs: in cores, and in memory."""
    with sharing_cores(device), bounded_kernel_caches():
        yield
