"""Window lab: what each window size would keep in view, and what it would cost. No model is called."""

import re
from typing import NamedTuple

import streamlit as st

from ...diagnosis.pricing import EXAMPLE_MODELS, rates
from ...diagnosis.whatif.profile import Policy, Profile, decode
from ...diagnosis.whatif.sweep import CAVEAT, POLICIES, WindowResult, current_setting, recommend, sweep
from ...tracing.store.rows import EVERYTHING, Filter
from .. import links
from ..workspace import Workspace
from .kit import address, filters
from .kit.figures import plural
from .kit.markup import Child, Html, draw, link, quoted, tag
from .kit.parts import empty_state, heading, notice
from .kit.picker import conversation_picker, not_found
from .kit.status import diagnosis_notice, nothing_recorded
from .recorded_runs import show_recorded_runs
from .window_results import Outcome, Prediction, policy_table, show_curves, size_table, verdict_tiles

CACHING = {"on": "On", "off": "Off"}
MOST_SIZES = 20
ALL_POLICIES_UP_TO = 300
"""Conversations. Beyond that, a policy is swept only when it is chosen."""


class Scope(NamedTuple):
    """What a sweep depends on besides its settings, and so the key of its cache."""

    where: Filter
    store_version: int


def show(workspace: Workspace) -> None:
    store = workspace.store
    subtitle = f"What each window would keep in view, and at what price. {CAVEAT}"
    draw(heading("Window lab", subtitle), diagnosis_notice(workspace))
    if not store.stats().conversations:
        draw(nothing_recorded())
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
    _show_prediction(workspace, Scope(where, store.version))
    show_recorded_runs(workspace, where, chosen)


@st.cache_resource(max_entries=1, ttl=300, show_spinner="Reading the conversations…")
def _profiles(_workspace: Workspace, scope: str, _where: Filter) -> list[Profile]:
    return [decode(profile) for profile in _workspace.profiles(_where)]


@st.cache_resource(max_entries=64, show_spinner="Replaying them at each size…")
def _sweep(
    _profiles: list[Profile], scope: str, policy: Policy, sizes: tuple[int, ...], price_as: str | None
) -> list[WindowResult]:
    return sweep(_profiles, policy, sizes or None, price_as)


def _show_prediction(workspace: Workspace, scope: Scope) -> None:
    profiles = _profiles(workspace, repr(scope), scope.where)
    if not any(profile.ends for profile in profiles):
        draw(
            empty_state(
                "Nothing to replay",
                "No diagnosed conversation with recorded prompts matches. ",
                link(links.page("window-lab"), "Show all"),
                ".",
            )
        )
        return
    setting = current_setting(profiles)
    with st.container(horizontal=True, gap="small"):
        usual: Policy = setting.policy if setting else "messages"
        policies: dict[Policy, str] = {usual: POLICIES[usual], **POLICIES}
        policy = address.choice("Policy", "policy", policies, width=340, labelled=True)
        price_as = _price_control(profiles)
        cached = address.choice("Prompt cache", "cache", CACHING, width=100, labelled=True) == "on"
        typed = address.text("Sizes to list", "sizes", "such as 6, 9")
        target = address.slider("Keep in view at least", "target", 1, 100, 100) / 100

    def results(policy: Policy, *sizes: int) -> list[WindowResult]:
        return _sweep(profiles, repr(scope), policy, sizes, price_as)

    def cheapest(policy: Policy) -> Outcome | None:
        swept = results(policy)
        # Where no size reaches the target, the best that can be had is more use than nothing.
        best = recommend(swept, min(target, max(result.share or 0 for result in swept)), cached)
        return Outcome(policy, best, cached) if best else None

    prediction = Prediction(
        curve=[Outcome(policy, result, cached) for result in results(policy)],
        current=Outcome(setting.policy, results(setting.policy, setting.size)[0], cached) if setting else None,
        cheapest=cheapest(policy),
        target=target,
    )
    draw(verdict_tiles(prediction, len(profiles)), _caveats(prediction, price_as))
    show_curves(prediction)
    sizes = [size for size in map(int, re.findall(r"\d{1,9}", typed)) if size][:MOST_SIZES]
    listed = [Outcome(policy, result, cached) for result in results(policy, *sizes)] if sizes else None
    draw(size_table(prediction, listed))
    if len(profiles) <= ALL_POLICIES_UP_TO and prediction.cheapest:
        draw(policy_table(list(filter(None, map(cheapest, POLICIES))), policy))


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
        notes.append("The prompt cache saves nothing here: it takes long prompts that start alike. ")
    if result.unjudged:
        notes.append(f"Left out: {plural(result.unjudged, 'turn')} that could not be judged. ")
    if result.out_of_reach:
        questions = plural(result.out_of_reach, "question")
        notes.append(f"No window helps {questions} whose fact is in another conversation or was never recorded. ")
    if prediction.curve[0].policy == "flush":
        notes.append("Figures marked ≈ estimate the summary's length. What only a summary keeps is not counted.")
    return notice("info", notes) if notes else None
