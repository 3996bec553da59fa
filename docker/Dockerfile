# Build from the repository's root: docker build --file docker/Dockerfile --tag model-governance .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY docker/requirements.txt docker/
RUN python -m venv /opt/governance \
    && /opt/governance/bin/pip install --no-cache-dir --only-binary :all: --requirement docker/requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY governance governance
COPY migrations migrations
COPY templates templates
RUN /opt/governance/bin/pip install --no-cache-dir --no-deps . && /opt/governance/bin/pip check

FROM python:3.11-slim-bookworm
# LightGBM needs libgomp, and PDF reports need the rest.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 libpangoft2-1.0-0 libharfbuzz-subset0 fonts-liberation \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data governance
COPY --from=build /opt/governance /opt/governance
ENV PATH=/opt/governance/bin:$PATH PYTHONUNBUFFERED=1 NUMBA_CACHE_DIR=/tmp/numba
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s --timeout=10s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["governance"]
# The pages stay inside the container until sign-in is set up and --host 0.0.0.0 is added.
CMD ["serve"]
