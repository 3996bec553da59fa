"""Telling whether settings have changed."""

import json
from hashlib import sha256


def digest_of(settings: object) -> str:
    """Digests are stored, so a change here would profile every reference again."""
    return sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()
