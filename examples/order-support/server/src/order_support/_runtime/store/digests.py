"""Short names for values, as the store's columns hold them. Changing these orphans stored rows."""

from __future__ import annotations

import hashlib
from functools import lru_cache

from ..language.secrets import slow_digest
from ..language.values import encode_sorted


def digest(*values: object) -> str:
    return hashlib.sha256(encode_sorted(values)).hexdigest()[:32]


@lru_cache(maxsize=1000)
def settings_digest(as_json: bytes) -> str:
    """Any setting may be used as a secret. They do not change, so each costs this once."""
    return slow_digest(as_json)
