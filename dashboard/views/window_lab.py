"""Window lab: what each window size would keep in view, and what it would cost. No model is called."""

import re
from functools import lru_cache, partial
from typing import NamedTuple

import streamlit as st

from ...diagnosis.pricing import EXAMPLE_MODELS, rates
from ...diagnosis.whatif.profile import Policy, Profile, decode
from ...diagnosis.whatif.sweep import CAVEAT, POLICIES, current_setting, recommend, sweep
from ...tracing.store.rows import EVERYTHING, Filter
from .. import links
from ..workspace import Workspace
from .kit import address, filters
from .kit.figures import plural
from .kit.markup import Child, Html, draw, link, quoted, tag
from .kit.parts import empty_state, heading, notice
from .kit.picker import conversation_picker, not_found
from .kit.status import diagnosis_notice, explain_if_empty
from .recorded_runs import show_recorded_runs
from .window_results import Outcome, Prediction, policy_table, show_curves, size_table, verdict_tiles

CACHING = {"on": "On", "off": "Off"}
MOST_SIZES = 20
ALL_POLICIES_UP_TO = 300
"""Conversations. Beyond that, a policy is swept only when it is chosen."""


def show(workspace: Workspace) -> None:
    store = workspace.store
    subtitle = f"What each window would keep in view, and at what price. {CAVEAT}"
    draw(heading("Window lab", subtitle), diagnosis_notice(workspace))
    if explain_if_empty(workspace):
        return
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        chosen = conversation_picker(store, EVERYTHING, "All conversations that match", resets=("vs_service", "vs_id"))
        if chosen:
            where = Filter(service=chosen.service, id=chosen.id)
            draw(tag("p", link(links.replay(chosen.key), "Open its replay →")))
        else:
            where = filters.filter_controls(store, ("finding", "window"))
    if address.value("id") and not chosen:
        draw(not_found())
        return
    _show_prediction(_sweeps(workspace, where, store.version))
    show_recorded_runs(workspace, where, chosen)


class Choices(NamedTuple):
    policy: Policy
    price_as: str | None
    cached: bool
    sizes: tuple[int, ...]
    target: float


class Sweeps:
    """The conversations that match a filter, with the sweeps of them that have been asked for."""

    def __init__(self, profiles: list[Profile]) -> None:
        self.profiles, self.setting = profiles, current_setting(profiles)
        self._sweep = lru_cache(maxsize=32)(partial(sweep, profiles))

    def outcomes(self, choices: Choices, sizes: tuple[int, ...] | None = None) -> list[Outcome]:
        results = self._sweep(choices.policy, sizes, choices.price_as)
        return [Outcome(choices.policy, result, choices.cached) for result in results]

    def cheapest(self, choices: Choices) -> Outcome | None:
        """Where no size reaches the target, the best that can be had is more use than nothing."""
        results = [outcome.result for outcome in self.outcomes(choices)]
        reachable = max((result.share or 0 for result in results if not result.overflows), default=0)
        best = recommend(results, min(choices.target, reachable), choices.cached)
        return Outcome(choices.policy, best, choices.cached) if best else None

    def current(self, choices: Choices) -> Outcome | None:
        if self.setting is None:
            return None
        return self.outcomes(choices._replace(policy=self.setting.policy), (self.setting.size,))[0]


@lru_cache(maxsize=2)
def _sweeps(workspace: Workspace, where: Filter, version: int) -> Sweeps:
    """`version` only keys the cache, so that a changed store is read again."""
    return Sweeps([decode(profile) for profile in workspace.profiles(where)])


def _show_prediction(sweeps: Sweeps) -> None:
    if not any(profile.ends for profile in sweeps.profiles):
        advice = "No diagnosed conversation with recorded prompts matches. "
        draw(empty_state("Nothing to replay", advice, link(links.page("window-lab"), "Show all"), "."))
        return
    choices, conversations = _controls(sweeps), len(sweeps.profiles)
    with st.empty():
        with st.spinner(f"Replaying {plural(conversations, 'conversation')} at each size…"):
            curve = sweeps.outcomes(choices)
            prediction = Prediction(curve, sweeps.current(choices), sweeps.cheapest(choices), choices.target)
        draw(verdict_tiles(prediction, conversations), _caveats(prediction, choices.price_as))
    show_curves(prediction)
    draw(size_table(prediction, sweeps.outcomes(choices, choices.sizes) if choices.sizes else None))
    if prediction.cheapest and conversations <= ALL_POLICIES_UP_TO:
        rivals = (sweeps.cheapest(choices._replace(policy=policy)) for policy in POLICIES)
        draw(policy_table(list(filter(None, rivals)), choices.policy))


def _controls(sweeps: Sweeps) -> Choices:
    usual: Policy = sweeps.setting.policy if sweeps.setting else "messages"
    policies: dict[Policy, str] = {usual: POLICIES[usual], **POLICIES}
    with st.container(horizontal=True):
        policy = address.choice("Policy", "policy", policies, width=365, labelled=True)
        price_as = _price_control(sweeps.profiles)
        cached = address.choice("Prompt cache", "cache", CACHING, width=100, labelled=True) == "on"
        typed = address.text("Sizes to list", "sizes", "such as 6, 9" if policy == "messages" else "such as 4000")
        target = address.per_cent("Keep in view at least", "target") / 100
    sizes = tuple(int(size) for size in re.findall(r"[1-9][0-9]{0,8}", typed))[:MOST_SIZES]
    return Choices(policy, price_as, cached, sizes, target)


def _price_control(profiles: list[Profile]) -> str | None:
    choices = {model: f"As if {model}" for model in EXAMPLE_MODELS}
    if any(rates(*model) for model in {model for profile in profiles for model in profile.models}):
        choices = {"recorded": "The recorded models"} | choices
    if (named := address.value("price")) and rates(named):
        choices[named] = f"As if {named}"
    chosen = address.choice("Prices", "price", choices, width=220, labelled=True)
    return None if chosen == "recorded" else chosen


def _caveats(prediction: Prediction, price_as: str | None) -> Html | None:
    result = prediction.curve[0].result
    notes: list[Child] = []
    if price_as:
        notes.append(("Priced as if ", tag("b", quoted(price_as, 80)), " had served every call, at list prices. "))
    if result.unpriced_calls:
        notes.append(f"Costs leave out {plural(result.unpriced_calls, 'call')} with no price. ")
    if all(outcome.result.cached_cost == outcome.result.cost is not None for outcome in prediction.curve):
        notes.append("The prompt cache saves nothing here: it needs long prompts that start alike. ")
    if result.unjudged:
        notes.append(f"Left out: {plural(result.unjudged, 'turn')} that could not be judged. ")
    if result.out_of_reach:
        questions = plural(result.out_of_reach, "question")
        notes.append(f"No window helps {questions} whose fact is in another conversation or was never recorded. ")
    if prediction.curve[0].policy == "flush":
        notes.append("Figures marked ≈ estimate the summary's length. What only a summary keeps is not counted.")
    return notice("info", notes) if notes else None
