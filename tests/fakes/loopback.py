"""An aiohttp application on a free loopback port, in a thread of its own."""

import asyncio
import threading

from aiohttp import web


class Loopback:
    def __init__(self, app, tls=None):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._wait_for(self._start(app, tls))
        self.port = self._runner.addresses[0][1]

    def stop(self):
        self._wait_for(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self, app, tls):
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024, ssl_context=tls).start()

    def _wait_for(self, work):
        asyncio.run_coroutine_threadsafe(work, self._loop).result()
