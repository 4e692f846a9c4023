from tests.inbox.conftest import _types  # noqa: F401
