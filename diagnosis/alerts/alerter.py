"""Runs the alert rules: watches put what is due in the store's log, and couriers deliver what is in the log."""

import time
from collections.abc import Sequence
from concurrent.futures import wait

from ...memory.errors import PagefaultError
from ...tracing.config import Config
from ...tracing.store.store import Store
from .courier import Courier
from .rules import AlertSettings, destinations_of, routes_of
from .watches import FindingWatch, SilenceWatch

PROMPT_ANSWER_SECONDS = 0.5
"""A send that ends within this is recorded in the same tick, which leaves a crash little time to cause a repeat."""


class Alerter:
    def __init__(self, store: Store, config: Config, urls: Sequence[str], public_url: str) -> None:
        settings = config.section("alerts", AlertSettings)
        destinations = destinations_of(settings, urls)
        if settings.rules and not destinations:
            raise PagefaultError(f"{config.path}: the alert rules have nowhere to go; add [alerts.destinations]")
        if not public_url.lower().startswith(("http://", "https://")):
            raise PagefaultError("the public URL must start with http:// or https://")
        self._store = store
        self._couriers = {
            each.id: Courier(store, each, public_url.rstrip("/"), include_text=settings.include_text)
            for each in destinations
        }
        routes, now_ns = dict(routes_of(settings, destinations)), time.time_ns()
        since = store.alerts.use_routes(list(routes), now_ns)
        self._watches = [
            SilenceWatch(store, route, rule, since[route.id], now_ns)
            if rule.silence
            else FindingWatch(store, route, rule, since[route.id])
            for route, rule in routes.items()
        ]

    def tick(self, now_ns: int) -> None:
        """To be called about once a second, from one thread. Asks the store nothing while nothing is happening."""
        for watch in self._watches:
            if news := watch.news(now_ns):
                self._store.alerts.queue(watch.route, news, now_ns)
                self._couriers[watch.route.destination].has_mail = True
        idle = [courier for courier in self._couriers.values() if not courier.sending]
        for courier in idle:
            courier.start(now_ns)
        wait([courier.sending for courier in idle if courier.sending], PROMPT_ANSWER_SECONDS)
        for courier in self._couriers.values():
            courier.finish(now_ns)

    def close(self) -> None:
        """Waits for the sends under way and records them, so that the next start does not repeat them."""
        for courier in self._couriers.values():
            courier.close(time.time_ns())
