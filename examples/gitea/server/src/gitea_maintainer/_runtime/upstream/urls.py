"""Where requests may go."""

from __future__ import annotations

from functools import lru_cache
from urllib.parse import quote, urljoin, urlsplit

_PORTS = {"http": 80, "https": 443}


def as_written(text: str) -> str:
    """Escape only what cannot be in a URL, so that `%2F` and a signature survive."""
    return quote(text, safe="%/:?@!$&'()*+,;=[]")


@lru_cache(maxsize=64)
def origin(url: str) -> str | None:
    """Scheme, host and port. None unless the URL is absolute, HTTP and free of credentials."""
    try:
        parts = urlsplit(url)
        port = parts.port
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        return None
    if parts.scheme not in _PORTS or "@" in parts.netloc or not host or host != quote(host, ":"):
        return None
    suffix = "" if port in (None, _PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{suffix}"


def resolve(base: str, reference: str) -> str | None:
    """Rebuilt from its parts, so that no other parser can read another host in it."""
    try:
        url = urljoin(base, reference.strip())
    except ValueError:
        return None
    start = origin(url)
    if start is None:
        return None
    parts = urlsplit(url)
    return start + as_written(parts.path + (f"?{parts.query}" if parts.query else ""))
