"""Talks to NVIDIA's driver, which is far quicker than importing torch to do so."""

import ctypes

_BLOCKING_SYNC = 4


def missing_gpu() -> str | None:
    """Give the reason that CUDA cannot be used, with its cure, or None if it can."""
    driver = _driver()
    if not driver:
        return "there is no NVIDIA driver; install one, or start the container with `--gpus all`"
    count = ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) or not count.value:
        return "the NVIDIA driver finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES"
    return None


def share_context_with_nvdec() -> None:
    """Call this before torch or ONNX Runtime starts the GPU's primary context.

    FFmpeg joins that context only if its sole flag is blocking sync. With that flag, a thread that
    waits for the GPU also sleeps, and leaves its core to the others.
    """
    driver, device = _driver(), ctypes.c_int()
    if driver and not driver.cuInit(0) and not driver.cuDeviceGet(ctypes.byref(device), 0):
        # If this fails, so does the trial of NVDEC, which logs it and leaves decoding to the CPU.
        driver.cuDevicePrimaryCtxSetFlags_v2(device, _BLOCKING_SYNC)


def _driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
