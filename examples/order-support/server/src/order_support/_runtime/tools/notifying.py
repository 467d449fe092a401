"""Progress notifications, for a client that asks for them."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Awaitable, Callable

from ..core.progress import Progress

log = logging.getLogger(__name__)

_EVERY_SECONDS = 1.0

# Sends one notification, given its number and its message.
Report = Callable[[float, str], Awaitable[None]]


class Notifier:
    """Until its first notification is due it is only a timer, since most calls end sooner."""

    def __init__(self, report: Report, progress: Progress) -> None:
        self._report = report
        self._progress = progress
        loop = asyncio.get_running_loop()
        self._pending: asyncio.Handle | asyncio.Task[None] = loop.call_later(
            _EVERY_SECONDS, self._start
        )

    def _start(self) -> None:
        self._pending = asyncio.create_task(self._notify())

    async def _notify(self) -> None:
        # The number must grow each time, which a count of replies may not. So it counts seconds.
        seconds = 0.0
        try:
            while True:
                seconds += _EVERY_SECONDS
                await self._report(seconds, str(self._progress))
                await asyncio.sleep(_EVERY_SECONDS)
        except Exception:
            log.debug("a progress notification could not be sent", exc_info=True)

    def stop(self) -> None:
        self._pending.cancel()
