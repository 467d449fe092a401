"""One HTTP request and its reply, through aiohttp with no resending, redirects or cookies."""

from __future__ import annotations

import asyncio
from functools import lru_cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from .failures import TELL_OPERATOR, TRY_LATER, Fault
from .reply import Response
from .request import Request
from .room import FREE_BYTES, Share
from .tls import Tls

MAX_REPLY_BYTES = 32_000_000
_MAX_HEADER_BYTES = 65_536
_PRIVATE_HEADERS = frozenset({"set-cookie", "authorization", "proxy-authorization"})
_NOT_CONNECTED = (
    aiohttp.ClientConnectorError,
    aiohttp.ConnectionTimeoutError,
    aiohttp.ClientHttpProxyError,
    aiohttp.InvalidURL,
)


class _Dropped(Exception):
    pass


async def _never_resend(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """aiohttp repeats a GET, PUT or DELETE when it sees one of these errors, so hide them."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _Dropped from error


@lru_cache(maxsize=64)
def _proxy(scheme: str, authority: str) -> URL | None:
    """Looked up once: aiohttp's own `trust_env` costs two thread hops a request."""
    proxies = getproxies()
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy or proxy_bypass(authority):
        return None
    return URL(proxy if "://" in proxy else f"http://{proxy}")


@lru_cache(maxsize=16)
def _connect_timeout(seconds: float) -> aiohttp.ClientTimeout:
    """Shorter than the request's own, since it proves that nothing was sent."""
    return aiohttp.ClientTimeout(None, seconds * 0.9, ceil_threshold=3600)


class Transport:
    def __init__(self, api: str, ca_variable: str, tls: Tls) -> None:
        self._api = api
        self._ca_variable = ca_variable
        self._tls = tls
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    def _session(self, once: bool) -> aiohttp.ClientSession:
        if once not in self._sessions:
            self._sessions[once] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, force_close=once),
                # A cookie set for one caller must not be replayed for the next.
                cookie_jar=aiohttp.DummyCookieJar(),
                middlewares=(_never_resend,),
                max_field_size=_MAX_HEADER_BYTES,
            )
        return self._sessions[once]

    async def send(
        self,
        request: Request,
        seconds: float,
        *,
        once: bool,
        share: Share | None = None,
        anonymous: bool = False,
    ) -> Response:
        """A request that can be sent only `once` gets a connection of its own.

        The server may close a reused connection as the request goes out, leaving its outcome unknown.
        An `anonymous` request shows no client certificate.
        """
        try:
            url = URL(request.url, encoded=True)
            tls = self._tls.anonymous if anonymous else self._tls.identified
            async with (
                asyncio.timeout(seconds) as timeout,
                self._session(once).request(
                    request.method,
                    url,
                    headers=request.headers,
                    data=request.body,
                    skip_auto_headers=None if request.method == "GET" else ("Content-Type",),
                    allow_redirects=False,
                    ssl=tls or True,
                    proxy=_proxy(url.scheme, url.raw_authority),
                    timeout=_connect_timeout(seconds),
                ) as reply,
            ):
                content = await self._read(reply, share, timeout)
                return Response(request.url, reply.status, _headers(reply), content)
        except (aiohttp.ClientError, OSError, ValueError, _Dropped) as error:
            is_tls = request.url.startswith("https:")
            identified = self._tls.has_certificate and is_tls and not anonymous
            raise self._fault(error, seconds, identified=identified) from error

    async def _read(
        self, reply: aiohttp.ClientResponse, share: Share | None, timeout: asyncio.Timeout
    ) -> bytes:
        """The size limit applies after decompression, which aiohttp does a piece at a time."""
        chunks: list[bytes] = []
        size = 0
        declared = 0 if reply.method == "HEAD" else reply.content_length or 0
        while declared <= MAX_REPLY_BYTES and size <= MAX_REPLY_BYTES:
            chunk = await reply.content.readany()
            if not chunk:
                return b"".join(chunks)
            chunks.append(chunk)
            size += len(chunk)
            if share and size > (share.size or FREE_BYTES) and size <= MAX_REPLY_BYTES:
                await share.reserve(_expected_size(size, declared), timeout)
            if len(chunks) % 8 == 0:
                await asyncio.sleep(0)
        raise Fault(
            "TOO_MUCH_DATA",
            f"The {self._api} API's reply is over the limit of {MAX_REPLY_BYTES // 10**6} MB.",
            sent=True,
            next="Ask for less at a time.",
        )

    def _fault(self, error: Exception, seconds: float, *, identified: bool) -> Fault:
        """aiohttp's own messages are not passed on, since they hold the URL."""
        sent, advice = not isinstance(error, _NOT_CONNECTED), TRY_LATER
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            what = (
                f"has a certificate that is not trusted; a private CA goes in {self._ca_variable}"
            )
            advice = TELL_OPERATOR
        elif identified and isinstance(error, _Dropped | aiohttp.ClientConnectorSSLError):
            # In TLS 1.3 the refusal comes after the request, and looks like any closed connection.
            what = "closed the connection, and may have refused this server's client certificate"
        elif not sent:
            what = "could not be reached"
        elif isinstance(error, TimeoutError):
            what = f"did not answer within {seconds:.3g} seconds"
        else:
            what = "broke off before its reply was complete"
        return Fault("UPSTREAM_UNAVAILABLE", f"The {self._api} API {what}.", sent=sent, next=advice)

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()


def _expected_size(so_far: int, declared: int) -> int:
    """A reply that is compressed or sent in chunks does not say."""
    return declared if so_far <= declared else min(4 * so_far, MAX_REPLY_BYTES)


def _headers(reply: aiohttp.ClientResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for raw_name, raw_value in reply.raw_headers:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode(errors="replace")
        if name not in _PRIVATE_HEADERS:
            headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers
