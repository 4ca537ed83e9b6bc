"""Which device a fit runs on. Fitted models are saved for the CPU."""

import os
import sys

from tabduel.errors import InputError, unknown_name

DEVICES = ("auto", "cpu", "cuda")


def check_device(wanted: str, here: bool) -> None:
    """`here` says that fits will run on this machine."""
    if wanted not in DEVICES:
        raise unknown_name("device", wanted, DEVICES)
    if here and wanted == "cuda":
        device_for(wanted, 0)


def device_for(wanted: str, slot: int) -> str:
    """The workers of a machine, numbered by `slot`, share its GPUs in turn."""
    if wanted == "cpu":
        return "cpu"
    import torch

    if count := torch.cuda.device_count():
        return f"cuda:{slot % count}"
    if wanted == "cuda":
        raise InputError("PyTorch finds no GPU; install its CUDA build, or use --device cpu.")
    return "cpu"


def usable_threads() -> int:
    """OMP_NUM_THREADS, or else the cores that this process may use."""
    import loky

    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0]
    return max(1, int(limit)) if limit.isdecimal() else loky.cpu_count()


def release_memory() -> None:
    """Hand a finished fit's GPU memory back to the workers that share the card."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
