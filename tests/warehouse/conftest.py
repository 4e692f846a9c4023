import gzip
import json

import pytest

from tests.cli.conftest import run  # noqa: F401


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "warehouse"


def lines(folder, pattern="events-*.jsonl.gz"):
    texts = (gzip.decompress(file.read_bytes()) for file in sorted(folder.glob(pattern)))
    return [json.loads(line) for text in texts for line in text.splitlines()]
