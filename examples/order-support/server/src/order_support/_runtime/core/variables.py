"""How environment variables are named. The compiler uses these functions too."""

from __future__ import annotations

import re
from functools import cache

# What a server reads besides its own variables: to reach an API,
NETWORK_VARIABLES = (
    *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("https_proxy", "http_proxy", "all_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR"),
)
# to find the default store,
STATE_VARIABLES = ("XDG_STATE_HOME",)
# and to open the approval page in a browser.
DESKTOP_VARIABLES = (
    *("BROWSER", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS"),
    *("XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP", "WSL_DISTRO_NAME", "WSL_INTEROP"),
)


@cache
def server_prefix(name: str) -> str:
    """`order-support` reads ORDER_SUPPORT_ROLE and the like."""
    return re.sub(r"\W", "_", name).upper()


def api_prefix(name: str) -> str:
    """The API `shop` reads SHOP_BASE_URL and the like."""
    return re.sub("[^A-Z0-9]+", "_", name.upper())
