"""Where alerts go. A URL is a secret: it stays inside `Destination`, and everything else uses the label."""

from __future__ import annotations

import logging
import re
from hashlib import blake2b
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, urlencode, urlsplit

from ...memory.errors import PagefaultError
from .wording import Notice

# Apprise is imported on first use, so that a server with no destination starts without it.
if TYPE_CHECKING:
    from apprise import NotifyBase

READ_SECONDS = 15.0
"""Apprise's 4 would take a slow receiver for a dead one, and so send it the same alert again."""

# Apprise and the HTTP library under it write hosts and paths to their logs.
for _name in ("apprise", "urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_name).propagate = False
    logging.getLogger(_name).addHandler(logging.NullHandler())


class Destination:
    def __init__(self, url: str, name: str | None = None) -> None:
        from apprise import Apprise

        url = url.strip()
        service = _service(url) or _plain_webhook(url)
        if service is None:
            which = f'the alert destination "{name}"' if name else "an alert URL"
            raise PagefaultError(
                f"{which} is neither a webhook nor a URL that Apprise can use; see https://appriseit.com/services"
            )
        service.socket_read_timeout = max(service.socket_read_timeout, READ_SECONDS)
        self._apprise = Apprise(service)
        self.id = blake2b(url.encode(errors="replace"), digest_size=4).hexdigest()
        """Too short to confirm a guess at the password in a URL."""
        self.name = name
        self.label = name or f"{service.service_name} {self.id[:4]}"

    def send(self, notice: Notice) -> str | None:
        """Why it failed, in our own words, since Apprise's may quote the URL. None when it was delivered."""
        notify = self._apprise.notify  # pyright: ignore[reportUnknownMemberType, reportUnknownVariableType]
        with notify(notice.body, notice.title, notice.level, body_format="text") as result:
            if result:
                return None
            said = " ".join(entry.message for entry in result.logs())
            if status := re.search(r"\berror=(\d{3})\b", said):
                return f"it answered with status {status[1]}"
            if result.timeout_count or re.search("connection|timed out", said, re.IGNORECASE):
                return "it could not be reached, or did not answer in time"
            return "it did not accept the message"


def _service(url: str) -> NotifyBase | None:
    from apprise import Apprise

    return Apprise.instantiate(url)  # pyright: ignore[reportUnknownMemberType]


def _plain_webhook(url: str) -> NotifyBase | None:
    """An http(s) URL that is no known service's gets a JSON POST. Apprise passes on the parameters marked with "-"."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    if scheme := {"http": "json", "https": "jsons"}.get(parts.scheme):
        query = urlencode([(f"-{name}", value) for name, value in parse_qsl(parts.query, keep_blank_values=True)])
        return _service(parts._replace(scheme=scheme, query=query, fragment="").geturl())
    return None
