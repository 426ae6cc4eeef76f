"""The scripts that the scorers are fitted on: the stories' situations, with the noise of real traffic added."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..situations import ADMISSIONS, Line, Script, scripts
from ..stories import Story

_EMPTY_REPLIES = ("Sure.", "Okay, noted.", "Glad to help.", "Got it, thanks for letting me know.", "Of course!")
_WORDY = (
    "Based on what we discussed before: {}",
    "Of course! Looking back at our conversation, here it is.\n\n**{}**",
    "{}\n\nLet me know if anything has changed since then, or if you would like me to go over the details with you.",
    "Good question, and thanks for checking. {} I hope that helps with your plans. Is there anything else?",
    "From the history of this chat:\n\n* {}\n\nThat is everything that I can see on this point.",
)
_FACT_IS_MISSING = ("not searched", "summary lacks it", "earlier conversation", "missed", "never said")


def rehearsals(story: Story, strangers: Sequence[Story], questions: Sequence[str]) -> Iterator[Script]:
    """`strangers` are other stories, and `questions` are ordinary ones that have no reply."""
    rng = random.Random(story.name)
    if not story.facts:
        played = [Script(f"{story.name}/{take}", story, "", [Line(*each) for each in story.chat]) for take in range(3)]
    else:
        played = list(scripts(story))
    for script in played:
        searching = rng.choice([0.0, 0.0, 0.03, 0.03, 0.5])
        lines: list[Line] = []
        for line in script.lines:
            # Nothing may come between a fact and a question that is to find it in the window.
            if not (line.fact or script.situation.endswith("window")) and rng.random() < 0.25:
                unanswered = (rng.choice(questions), rng.choice(_EMPTY_REPLIES))
                lines.append(Line(*rng.choice([rng.choice(rng.choice(strangers).chat), unanswered])))
            if line.fact:
                lines.append(_answered_otherwise(line, script.situation, strangers, rng))
            else:
                lines.append(_disturbed(line, script, searching, rng))
        yield replace(script, lines=lines)


def _answered_otherwise(line: Line, situation: str, strangers: Sequence[Story], rng: random.Random) -> Line:
    """An agent without the fact may guess right or talk of something else, and any agent may be wordy."""
    stranger = rng.choice([story for story in strangers if story.facts])
    if situation in _FACT_IS_MISSING and rng.random() < 0.4:
        astray = [rng.choice(stranger.facts).right, rng.choice(stranger.facts).note, rng.choice(stranger.chat)[1]]
        line = replace(line, answer=rng.choice([*astray, line.fact.right, rng.choice(ADMISSIONS)]))
    elif situation in ("summary", "injected", "found as a note") and rng.random() < 0.3:
        line = replace(line, answer=line.fact.wrong)
    elif line.answer == line.fact.right and rng.random() < 0.15:
        line = replace(line, answer=f"{line.answer} {line.fact.note}")
    return replace(line, answer=rng.choice(_WORDY).format(line.answer)) if rng.random() < 0.25 else line


def _disturbed(line: Line, script: Script, searching: float, rng: random.Random) -> Line:
    """Agents search when they need not, and reply with nothing of substance."""
    if (line.user, line.answer) in script.story.chat and rng.random() < 0.2:
        line = replace(line, answer=rng.choice(_EMPTY_REPLIES))
    if rng.random() < searching:
        line = replace(line, results=[each.user for each in rng.sample(script.lines[:8], 2) if each.user != line.user])
    return line
