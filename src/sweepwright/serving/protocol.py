"""HTTP/1.1 for clients that offer to upgrade, as Java's does by default."""

import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

LONGEST_HEAD = 2**16
_HEAD_END = re.compile(rb"\n\r?\n")
_UPGRADE = re.compile(rb"(?im)^upgrade:.*\n")


class NeverUpgrading(HttpToolsProtocol):
    """Uvicorn's HTTP protocol, with `Upgrade` headers removed from requests.

    The quick parser drops the body after an `Upgrade` header, so it is never shown one.
    """

    _head, _is_in_body = b"", False

    def data_received(self, data: bytes | memoryview) -> None:
        """Holds a request's head back until it is whole, and passes it on without `Upgrade`."""
        if not self._is_in_body:
            data, self._head = self._head + data, b""
            if end := _HEAD_END.search(data):
                data = _UPGRADE.sub(b"", data[: end.end()]) + data[end.end() :]
            elif len(data) < LONGEST_HEAD:
                self._head = data
                return
        super().data_received(data)

    def on_headers_complete(self) -> None:
        """Notes that the body begins, which is passed on untouched."""
        self._is_in_body = True
        super().on_headers_complete()

    def on_message_complete(self) -> None:
        """Notes that the next bytes begin another request."""
        self._is_in_body = False
        super().on_message_complete()
