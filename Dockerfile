# Debian, not Alpine: pycurl has no wheels for musl.
FROM python:3.13-slim

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONUNBUFFERED=1

# For deploy/kubernetes, which then needs no other image.
RUN apt-get update && apt-get install --yes --no-install-recommends pgbouncer \
    && rm -rf /var/lib/apt/lists/*

# The second file only pins the kafka extra.
COPY requirements.txt requirements-dev.txt /src/
RUN pip install --requirement /src/requirements.txt \
    --constraint /src/requirements-dev.txt confluent-kafka
COPY . /src
RUN pip install --no-deps /src && useradd --create-home --uid 10001 notifyhub \
    && install --directory --owner=10001 /var/lib/sandbox

USER 10001
WORKDIR /home/notifyhub
EXPOSE 8000
CMD ["notifyhub", "serve", "--host=0.0.0.0"]
