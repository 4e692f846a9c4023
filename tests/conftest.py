import pytest

pytest_plugins = ["tests.support.sandbox"]


@pytest.fixture(scope="session")
def django_db_modify_db_settings(servers):
    """pytest-django asks for this just before it creates the test database."""
