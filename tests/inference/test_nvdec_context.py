"""The real FFmpeg asks a stand-in for NVIDIA's driver for the context that a back end started."""

import os
import re
import subprocess
import sys
from pathlib import Path

import av

# It keeps a primary context's state. Every other function that FFmpeg looks up does nothing.
DRIVER = """
unsigned flags; int users;
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = &users; users++; return 0; }
int cuDevicePrimaryCtxSetFlags(int device, unsigned new) { flags = new; return 0; }
int cuDevicePrimaryCtxSetFlags_v2(int device, unsigned new) { flags = new; return 0; }
int cuDevicePrimaryCtxGetState(int device, unsigned *its_flags, int *active) {
    *its_flags = flags; *active = users > 0; return 0;
}
"""

SCRIPT = """
import ctypes
from headcount.inference import backends, loading
from headcount.ingest.nvdec import nvdec

driver = ctypes.CDLL("libcuda.so.1")
users = ctypes.c_int.in_dll(driver, "users")

def take_the_context(*_):
    driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
    return backends.Loaded(None, 1)

def ffmpeg_joins():
    before = users.value
    nvdec()
    return users.value > before

take_the_context()
print(ffmpeg_joins())

users.value = 0
backends.BACKENDS["torch", "cuda"] = backends.Starters(take_the_context, take_the_context)
loading.load_model(backend="torch", device="cuda")
print(ffmpeg_joins())
"""


def test_nvdec_can_join_the_context_that_a_loaded_model_holds(tmp_path):
    (library,) = Path(av.__file__).parents[1].glob("av.libs/libavutil*")
    wanted = {name.decode() for name in re.findall(rb"cu[A-Z]\w+(?=\0)", library.read_bytes())}
    others = [f"int {name}() {{ return 0; }}" for name in wanted if f" {name}(" not in DRIVER]
    compiler = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(compiler, input="\n".join([DRIVER, *others]), text=True, check=True)

    env = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", SCRIPT], env=env, capture_output=True, text=True)
    assert run.stdout.split() == ["False", "True"], run.stderr
