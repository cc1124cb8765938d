"""Asks NVIDIA's driver for a GPU, which is far quicker than importing torch to ask."""

import ctypes


def missing_gpu() -> str | None:
    """Give the reason that CUDA cannot be used, with its cure, or None if it can."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "there is no NVIDIA driver; install one, or start the container with `--gpus all`"
    count = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) or not count.value:
        return "the NVIDIA driver finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
    return None
