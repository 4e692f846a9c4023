from tests.callbacks.conftest import endpoint, endpoints  # noqa: F401
from tests.console.conftest import console, member  # noqa: F401
