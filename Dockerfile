# The server and its workers. Repositories' tests run in this image, so add their toolchains in one built from it.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git \
    && rm -rf /var/lib/apt/lists/*

# Apart from the system's Python, which repositories' commands use.
RUN python -m venv /opt/attractor
WORKDIR /src
COPY requirements/server.txt requirements/
RUN /opt/attractor/bin/pip install --no-cache-dir --no-deps --require-hashes --requirement requirements/server.txt
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
COPY pipelines pipelines
COPY docs docs
RUN /opt/attractor/bin/pip install --no-cache-dir --no-deps --no-build-isolation .

RUN useradd --uid 10001 --create-home attractor \
    && install --directory --owner attractor --mode 0700 /var/lib/attractor
USER 10001
WORKDIR /var/lib/attractor
ENV ATTRACTOR_DATA_DIR=/var/lib/attractor
VOLUME /var/lib/attractor

EXPOSE 8000
HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]
ENTRYPOINT ["/opt/attractor/bin/attractor"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
