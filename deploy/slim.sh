#!/bin/sh
# Takes out of the serving image's environment what only builds, tests or training would read.
set -eu
cd /opt/headcount/lib/python3*/site-packages

rm -r pip pip-* apprise/i18n cv2/data onnx/backend onnxruntime/capi/libonnxruntime.so.*
find onnxruntime/transformers -type f ! -name __init__.py ! -name float16.py -delete
(cd scipy && rm -r integrate interpolate signal stats)
rm -rf setuptools setuptools-* pkg_resources _distutils_hack distutils-precedence.pth
find . -type d \( -name tests -o -name __pycache__ \) -prune -exec rm -r {} +
find . \( -name '*.pyi' -o -name '*.pxd' -o -name '*.h' -o -name '*.a' -o -name '*.safetensors' \) -delete

# FFmpeg's screen capture and OpenCV's large matrices are never used, but their libraries must load.
system=/usr/lib/$(uname -m)-linux-gnu
for library in av.libs/libxcb* av.libs/libXau*; do
    version=${library##*.so.}
    ln -sf "$system/$(basename "${library%-*}").so.${version%%.*}" "$library"
done
ln -sf "$system/liblapack.so.3" opencv_python_headless.libs/libopenblas*
rm opencv_python_headless.libs/libgfortran* opencv_python_headless.libs/libquadmath*

find . -type f \( -name '*.so' -o -name '*.so.*' \) | while read -r library; do
    # strip breaks some libraries that a wheel's builder has patched. ldd refuses those.
    if strip --strip-unneeded -o "$library.new" "$library" 2>/dev/null && ldd "$library.new" >/dev/null 2>&1
    then mv "$library.new" "$library"
    else rm -f "$library.new"
    fi
done

/opt/headcount/bin/python -B -c "import headcount.cli, headcount.server, apprise, scipy.io; headcount.server.load_model()"
