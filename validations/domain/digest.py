"""Computes the SHA-256 digest that serves as a value's storage key."""

import hashlib
import json


def compute_digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()
