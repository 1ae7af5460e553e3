# Build from the project's root: docker build -f deploy/Dockerfile -t fedtsc .
FROM python:3.15-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
COPY . /source
RUN python -m venv /opt/fedtsc && /opt/fedtsc/bin/pip install --no-cache-dir /source

FROM python:3.15-slim
RUN useradd --system --create-home --uid 10001 fedtsc \
    && install --directory --owner fedtsc --mode 700 /data /cards
COPY --from=build /opt/fedtsc /opt/fedtsc
COPY deploy/demo_node.sh deploy/demo_share.py deploy/demo_client.py /opt/demo/
ENV PATH=/opt/fedtsc/bin:$PATH NUMBA_CACHE_DIR=/tmp/numba
USER 10001
VOLUME /data
EXPOSE 7700
HEALTHCHECK --interval=10s --start-period=60s CMD ["fedtsc", "node", "health", "/data/node"]
CMD ["fedtsc", "node", "serve", "/data/node"]
