"""The `[alerts]` section of the config file, and which rule goes to which destination."""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from ...memory.errors import PagefaultError
from ...tracing.durations import seconds_in
from ...tracing.store.alert_log import HORIZON_NS, Route
from ..findings import Severity
from ..kinds import KINDS
from .destinations import Destination


class Rule(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Every field that is set must match."""

    to: tuple[str, ...] = ()
    """Names of destinations; empty for all."""
    kinds: tuple[str, ...] = ()
    severity: Severity | None = None
    """The least severity. Errors only, unless `kinds` names others."""
    services: tuple[str, ...] = ()
    at_least: Annotated[int, Meta(ge=1)] | None = None
    """Fire only when this many findings fall within `period`."""
    silence: Literal["spans", "content"] | None = None
    """Fire when a service has sent none for `period`."""
    period: str | None = None

    def __post_init__(self) -> None:
        # msgspec adds the rule's place in the file to a ValueError.
        if unknown := sorted(set(self.kinds) - KINDS.keys()):
            raise ValueError(f"{unknown[0]!r} is no kind of finding; the kinds are {', '.join(KINDS)}")
        if self.silence and (self.kinds or self.severity or self.at_least):
            raise ValueError("a rule with `silence` takes no `kinds`, `severity` or `at_least`")
        if bool(self.period) != bool(self.silence or self.at_least):
            raise ValueError('`at_least` and `silence` each need a `period`, such as "10m", and nothing else takes one')
        if self.period and self.period_ns <= 0:
            raise ValueError("`period` must be longer than 0")
        if self.at_least and self.period_ns > HORIZON_NS:
            raise ValueError("the `period` of a rate can be a day at most")
        if not (self.silence or self.chosen_kinds):
            raise ValueError('none of the `kinds` has the severity "error", so the rule could never fire')

    @property
    def period_ns(self) -> int:
        try:
            return int(seconds_in(self.period) * 10**9) if self.period else 0
        except PagefaultError as error:
            raise ValueError(str(error)) from error

    @property
    def chosen_kinds(self) -> tuple[str, ...]:
        if self.silence:
            return ()
        warnings = self.severity == "warning" or (self.severity is None and bool(self.kinds))
        return tuple(kind for kind in self.kinds or KINDS if warnings or KINDS[kind].severity == "error")


class AlertSettings(Struct, frozen=True, forbid_unknown_fields=True):
    destinations: dict[str, str] = {}
    """Apprise URLs by name."""
    rules: tuple[Rule, ...] = ()
    include_text: bool = False
    """Whether alerts may quote the conversation."""

    def __post_init__(self) -> None:
        # The wrong value is not quoted, since it may be a URL.
        if any("://" in name for name in self.destinations):
            raise ValueError('write each destination as name = "URL"')
        for number, rule in enumerate(self.rules, 1):
            if set(rule.to) - self.destinations.keys():
                names = ", ".join(self.destinations) or "there are none"
                raise ValueError(f"`to` in rule {number} takes names from [alerts.destinations]: {names}")


def destinations_of(settings: AlertSettings, urls: Sequence[str]) -> list[Destination]:
    """Those in the config file, then those on the command line that the file does not have."""
    named = [Destination(url, name) for name, url in settings.destinations.items()]
    given = {each.id: each for each in map(Destination, urls) if all(each.id != other.id for other in named)}
    return [*named, *given.values()]


def routes_of(settings: AlertSettings, destinations: Sequence[Destination]) -> Iterator[tuple[Route, Rule]]:
    for destination in destinations:
        rules = [rule for rule in settings.rules if not rule.to or destination.name in rule.to]
        # Adding a rule about silence must not switch off the errors that a destination got without any rule.
        if all(rule.silence and not rule.to for rule in rules):
            rules.append(Rule())
        for rule in rules:
            terms = msgspec.json.encode(msgspec.structs.replace(rule, to=()))
            route = f"{destination.id}:{blake2b(terms, digest_size=8).hexdigest()}"
            # A rate counts findings that another rule has already told of.
            stream = route if rule.at_least else destination.id
            yield Route(route, destination.id, destination.label, stream, rule.chosen_kinds, rule.services), rule
