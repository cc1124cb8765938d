# Targets: `cpu`, the default, and `tensorrt`. See docs/deployment.md.
ARG BASE=python:3.11-slim

FROM ${BASE} AS cpu-install
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY export export
COPY models models
COPY service service
RUN python -m venv /opt/headcount && /opt/headcount/bin/pip install -c constraints.txt .

FROM cpu-install AS tensorrt-install
# The two ONNX Runtime packages share a module name.
RUN /opt/headcount/bin/pip install -c constraints.txt '.[tensorrt]' \
 && /opt/headcount/bin/pip uninstall -y onnxruntime \
 && /opt/headcount/bin/pip install -c constraints.txt 'onnxruntime-gpu[cuda,cudnn]==1.32.*'

FROM ${BASE} AS runtime
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home headcount \
 && install -d -o headcount -g headcount /data
COPY deploy/healthcheck.py /usr/local/bin/healthcheck.py
ENV PATH=/opt/headcount/bin:$PATH \
    HEADCOUNT_HOST=0.0.0.0 \
    HEADCOUNT_PORT=8080 \
    HEADCOUNT_DATA_DIR=/data \
    XDG_CACHE_HOME=/data/cache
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
ENV HEADCOUNT_BACKEND=tensorrt \
    NVIDIA_DRIVER_CAPABILITIES=compute,utility,video
# The port opens only when the engines are compiled.
HEALTHCHECK --interval=15s --start-period=30m CMD ["python", "/usr/local/bin/healthcheck.py"]

FROM runtime AS cpu
COPY --from=cpu-install /opt/headcount /opt/headcount
HEALTHCHECK --interval=15s --start-period=2m CMD ["python", "/usr/local/bin/healthcheck.py"]
