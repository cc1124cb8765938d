# Targets: `cpu`, the default, `teach` and `tensorrt`. See docs/deployment.md.
ARG BASE=python:3.11-slim

FROM ${BASE} AS system
# slim.sh puts these in the place of far larger copies in the wheels.
RUN apt-get update -qq \
 && apt-get install -y -qq --no-install-recommends liblapack3 libxcb-shape0 libxcb-shm0 libxcb-xfixes0 \
 && useradd --uid 10001 --user-group --home-dir /data --no-create-home headcount \
 && install -d -o headcount -g headcount /data

FROM system AS install
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY export export
COPY models models
COPY service service
RUN python -m venv /opt/headcount && /opt/headcount/bin/pip install --no-compile -c constraints.txt .

FROM install AS cpu-install
COPY deploy/slim.sh /
RUN apt-get install -y -qq --no-install-recommends binutils && /slim.sh

FROM install AS teach-install
# PyPI's own torch would bring gigabytes of CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN /opt/headcount/bin/pip install -c constraints.txt --no-deps --index-url "$TORCH_INDEX" torch \
 && /opt/headcount/bin/pip install -c constraints.txt '.[teach]'

FROM install AS tensorrt-install
# The two ONNX Runtime packages share a module name.
RUN /opt/headcount/bin/pip install -c constraints.txt '.[tensorrt,teach]' \
 && /opt/headcount/bin/pip uninstall -y onnxruntime \
 && /opt/headcount/bin/pip install -c constraints.txt 'onnxruntime-gpu[cuda,cudnn]==1.32.*'

FROM system AS trimmed
RUN rm -rf /var/lib/apt/lists/* /var/lib/dpkg/info /var/cache/* /var/log/* /usr/lib/*/gconv \
           /usr/bin/apt* /usr/lib/apt /usr/lib/*/libapt* /usr/bin/perl* /usr/lib/*/perl-base \
           /usr/share/locale /usr/share/man /usr/share/info /usr/share/python-wheels \
           /usr/local/lib/python3*/site-packages/* /usr/local/bin/pip* \
           /usr/bin/dpkg* /usr/bin/gpgv /usr/bin/openssl /usr/bin/logger /usr/bin/lslogins \
           /usr/lib/*/security /usr/lib/*/libsystemd* /usr/lib/*/libext2fs* /usr/lib/*/libgcrypt* \
           /usr/lib/*/libgnutls* /usr/lib/*/libp11-kit* /usr/lib/*/libunistring* /usr/lib/*/libidn2* \
           /usr/lib/*/libnettle* /usr/lib/*/libhogweed* \
 && find /usr/sbin -type f ! -name 'ldconfig*' -delete \
 && find /usr/share/doc -type f ! -name copyright -delete \
 && find /usr -type d \( -name __pycache__ -o -name ensurepip -o -name idlelib \) -prune -exec rm -r {} +

# What a later layer deletes would still be downloaded.
FROM scratch AS runtime
COPY --from=trimmed / /
COPY deploy/healthcheck.py /usr/local/bin/healthcheck.py
ENV PATH=/opt/headcount/bin:/usr/local/bin:/usr/sbin:/usr/bin \
    LANG=C.UTF-8 \
    HEADCOUNT_HOST=0.0.0.0 \
    HEADCOUNT_PORT=8080 \
    HEADCOUNT_DATA_DIR=/data \
    XDG_CACHE_HOME=/data/cache \
    PYTHONPYCACHEPREFIX=/data/cache/python
# Kubernetes can tell that a user is not root only by its number.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["headcount"]
CMD ["serve"]

# CUDA and TensorRT come as wheels, and NVIDIA's container toolkit mounts the driver.
FROM runtime AS tensorrt
COPY --from=tensorrt-install /opt/headcount /opt/headcount
# GKE has no such toolkit, and only mounts the driver's libraries at this path.
ENV HEADCOUNT_BACKEND=tensorrt \
    LD_LIBRARY_PATH=/usr/local/nvidia/lib64 \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
# The port opens only when the engines are compiled.
HEALTHCHECK --interval=15s --start-period=30m CMD ["python", "/usr/local/bin/healthcheck.py"]

FROM runtime AS teach
COPY --from=teach-install /opt/headcount /opt/headcount
HEALTHCHECK --interval=15s --start-period=2m CMD ["python", "/usr/local/bin/healthcheck.py"]

FROM runtime AS cpu
COPY --from=cpu-install /opt/headcount /opt/headcount
HEALTHCHECK --interval=15s --start-period=2m CMD ["python", "/usr/local/bin/healthcheck.py"]
