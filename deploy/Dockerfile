# From the project's root: docker build -f deploy/Dockerfile -t fishguard .
FROM python:3.11-slim-bookworm

# "[train]" adds torch, which adapts the detector to each camera, and several gigabytes.
ARG EXTRAS=""

RUN apt-get update \
    && apt-get install -y --no-install-recommends gammu \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home --groups video,dialout fishguard \
    && install -d -o fishguard -m 700 /var/lib/fishguard

COPY pyproject.toml README.md /src/
COPY fishguard /src/fishguard
COPY models /src/models
COPY rules /src/rules
RUN pip install --no-cache-dir "/src${EXTRAS}" && rm -r /src

USER fishguard
WORKDIR /etc/fishguard
VOLUME /var/lib/fishguard
HEALTHCHECK --start-period=60s CMD ["fishguard", "status"]
ENTRYPOINT ["fishguard"]
CMD ["run"]
