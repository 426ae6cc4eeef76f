import re
import tomllib
from pathlib import Path

import pytest

from pagefault.diagnosis.alerts.rules import AlertSettings, destinations_of, routes_of
from pagefault.memory.errors import PagefaultError
from pagefault.tracing.config import Config
from tests.diagnosis.alerts.webhook import SECRET, Webhook

MINUTE = 60


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({}, {"1", "2"}),
        ({"severity": "warning"}, {"1", "2", "3"}),
        ({"kinds": ["tool_loop", "search_miss"]}, {"2", "3"}),
        ({"services": ["bank"]}, {"2"}),
    ],
)
def test_rules_choose_findings(rig, rule, expected):
    rig.start(rules=[rule])
    rig.find("unasked_search", 1)
    rig.find("search_miss", 2, service="bank")
    rig.find("tool_loop", 3)
    assert set(re.findall(r"turn (\d)", rig.after(5)[0])) == expected


def test_each_destination_gets_its_own_rules_and_overlaps_once(rig):
    with Webhook() as other:
        rules = [{"to": ["team"], "kinds": ["tool_loop"]}, {"to": ["team"], "kinds": ["tool_loop", "no_reply"]}]
        rig.start([other.url, rig.hook.url], destinations={"team": rig.hook.url}, rules=rules)
        rig.find("tool_loop", 1)
        rig.find("search_miss", 2)
        assert [alert.split()[0] for alert in rig.after(5)] == ["tool_loop"]
        assert [alert["message"].split()[0] for alert in other.received] == ["search_miss"]
    assert len(rig.store.alerts.history()) == 2


def test_a_rate_fires_at_its_count_and_at_most_once_a_period(rig):
    rig.start(rules=[{"at_least": 2, "period": "10m"}])
    rig.find(turn=1)
    rig.after(11 * MINUTE)
    rig.find(turn=2)
    assert rig.after(MINUTE) == []
    rig.find(turn=3)
    (digest,) = rig.after(5)
    assert re.findall(r"turn (\d)", digest) == ["2", "3"]
    rig.after(5 * MINUTE)
    rig.find(turn=4)
    rig.find(turn=5)
    assert len(rig.after(4 * MINUTE)) == 1
    assert len(rig.after(MINUTE)) == 2


def test_silence_fires_once_for_each_spell(rig):
    rig.hear("retired")
    rig.now += 1
    rules = [{"silence": "spans", "period": "10m"}]
    rig.start(rules=rules)
    rig.hear("shop")
    assert rig.after(9 * MINUTE) == []
    (alert,) = rig.after(MINUTE)
    assert "`shop` has sent no spans since" in alert
    rig.start(rules=rules)
    assert len(rig.after(60 * MINUTE)) == 1
    rig.hear("shop")
    assert len(rig.after(10 * MINUTE)) == 2


def test_the_servers_own_downtime_is_no_silence(rig):
    rules = [{"silence": "spans", "period": "10m"}]
    rig.start(rules=rules)
    rig.hear()
    rig.now += 3600 * 10**9
    rig.start(rules=rules)
    assert rig.after(MINUTE) == []


def test_a_named_service_that_never_sends_is_silent(rig):
    rig.start(rules=[{"silence": "spans", "period": "10m", "services": ["bank"]}])
    rig.hear("shop")
    (alert,) = rig.after(10 * MINUTE)
    assert "`bank`" in alert


def test_content_that_stops_fires_and_a_single_gap_does_not(rig):
    rig.start(rules=[{"silence": "content", "period": "10m"}])
    for service, contents in {"stopped": "100", "blip": "101", "never": "000"}.items():
        for content in contents:
            rig.now += 1
            rig.call("k", service, has_content=content == "1")
    assert rig.after(9 * MINUTE) == []
    (alert,) = rig.after(2 * MINUTE)
    assert "`stopped` has sent no message content" in alert
    assert len(rig.after(60 * MINUTE)) == 1


def test_a_silence_rule_leaves_the_default_errors_on(rig):
    rig.start(rules=[{"silence": "spans", "period": "10m"}])
    rig.find()
    assert len(rig.after(5)) == 1


@pytest.mark.parametrize(
    ("urls", "settings", "cause"),
    [
        ([f"nosuch://{SECRET}"], {}, "an alert URL is neither"),
        ([f"http://[{SECRET}"], {}, "an alert URL is neither"),
        ([], {"destinations": {"team": SECRET}}, 'destination "team"'),
        (None, {"rules": [{"to": [f"slack://{SECRET}"]}]}, "takes names from"),
        ([], {"rules": [{}]}, "nowhere to go"),
        (None, {"rules": [{"kinds": ["unasked"]}]}, "no kind of finding"),
        (None, {"rules": [{"kind": "search_miss"}]}, "unknown field `kind`"),
        (None, {"rules": [{"at_least": 3}]}, "need a `period`"),
        (None, {"rules": [{"silence": "spans", "period": "10"}]}, "not a length of time"),
        (None, {"rules": [{"kinds": ["tool_loop"], "severity": "error"}]}, "could never fire"),
    ],
)
def test_a_bad_setting_is_named_without_its_url(rig, urls, settings, cause):
    with pytest.raises(PagefaultError, match=cause) as raised:
        rig.start(urls, **settings)
    assert SECRET not in str(raised.value)


def test_the_example_in_the_docs_is_valid():
    page = (Path(__file__).parents[3] / "docs/alerts.md").read_text()
    (example,) = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    settings = Config(tables=tomllib.loads(example)).section("alerts", AlertSettings)
    routes = [route.label for route, _ in routes_of(settings, destinations_of(settings, []))]
    assert routes == ["team", "team", "team", "on-call", "on-call"]
