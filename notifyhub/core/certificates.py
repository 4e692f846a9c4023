"""Which certificate authorities are trusted."""

import os

import certifi


def default_ca_file() -> str:
    """For HTTPS calls that name no CA file of their own."""
    return os.environ.get("SSL_CERT_FILE") or certifi.where()
