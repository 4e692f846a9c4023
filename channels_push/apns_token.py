"""The provider token that APNs wants renewed every 20 to 60 minutes, and no more often."""

import json
import math
import time
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from jwt.utils import base64url_encode, der_to_raw_signature

from notifyhub.providers.options import BadOption

PERIOD = 30 * 60
SHORTEST_USE = 20 * 60


class ProviderToken:
    """Dated on the half hour and signed deterministically (RFC 6979), so that every process
    makes the same token with no store between them."""

    def __init__(self, key_file: Path, key_id: str, team_id: str) -> None:
        self._key = _load_key(key_file)
        self._key_id = key_id
        self._team_id = team_id
        self._token = ""
        self._issued = self._until = 0
        self._is_renewal = False

    def current(self) -> str:
        now = time.time()
        if not self._issued <= now < self._until:
            self._issue(int(now // PERIOD) * PERIOD, is_renewal=False)
        return self._token

    def renew(self, expired: str) -> bool:
        """Apple called a token expired. Returns whether there is a newer one to try."""
        if expired != self._token:
            return True
        if self._is_renewal:
            return False
        self._issue(int(time.time()), is_renewal=True)
        return True

    def _issue(self, issued: int, *, is_renewal: bool) -> None:
        parts = ({"alg": "ES256", "kid": self._key_id}, {"iss": self._team_id, "iat": issued})
        signed = b".".join(base64url_encode(json.dumps(part).encode()) for part in parts)
        signature = self._key.sign(signed, ec.ECDSA(hashes.SHA256(), deterministic_signing=True))
        raw = der_to_raw_signature(signature, self._key.curve)
        self._token = (signed + b"." + base64url_encode(raw)).decode()
        self._issued = issued
        self._until = math.ceil((issued + SHORTEST_USE) / PERIOD) * PERIOD
        self._is_renewal = is_renewal


def _load_key(path: Path) -> ec.EllipticCurvePrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except OSError as error:
        raise BadOption("key_file", f"cannot be read: {error.strerror}") from None
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey) or key.curve.name != "secp256r1":
        raise BadOption("key_file", "is not an APNs signing key (the .p8 file from Apple)")
    return key
