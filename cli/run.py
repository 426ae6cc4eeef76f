from contextlib import ExitStack
from pathlib import Path
from secrets import token_hex
from typing import Any

import click

from ..memory.policies import MessageWindow
from . import agent_options


@click.command()
@click.argument("script", type=click.Path(path_type=Path))
@agent_options.agent
@click.option("--quiet", "-q", is_flag=True, help="Do not print the conversation.")
def command(script: Path, quiet: bool, **settings: Any) -> None:
    """Play a file of user messages to the agent.

    SCRIPT has one message a line; "# " starts a comment, and /login, /timer, /alert TEXT and /upload PATH send
    events. It may also be a JSON list of strings, or a chat log or trace whose user messages are played again.

    Several windows or budgets give one run each, as a group that the dashboard's Window lab compares.

    \b
    Example:
      pagefault run questions.txt --window 3,6,9
    """
    from ..agent import Agent
    from ..agent.scripts import perform, read_script
    from .terminal import err, out, plain, progress

    policies = agent_options.take_policies(settings)
    if settings["name"] and len(policies) > 1:
        raise click.UsageError("runs that are compared must each start with an empty memory: leave out --agent")
    cues = read_script(script)
    run = f"{script.stem}-{token_hex(3)}"
    with ExitStack() as stack:
        # All are made first, so that a bad setting is refused before any run is paid for.
        agents: list[Agent] = []
        for policy in policies:
            size = f"window-{policy.size}" if isinstance(policy, MessageWindow) else f"budget-{policy.budget}"
            conversation = None if settings["name"] else f"{run}-{size}"
            group = run if len(policies) > 1 else None
            agents.append(
                stack.enter_context(Agent(window=policy, conversation=conversation, run_group=group, **settings))
            )
        for agent in agents:
            about = f"{agent_options.describe_model(agent.model)}, {agent_options.describe_policy(agent.window)}"
            out.print(plain(f"Conversation {agent.key.id}: {about}"), style="bold", soft_wrap=True)
            if quiet:
                with progress() as bar:
                    for cue in bar.track(cues, description="Playing"):
                        perform(agent, cue)
                continue
            for cue in cues:
                agent_options.print_line("you" if cue.kind == "message" else cue.kind, cue.text)
                agent_options.print_reply(agent.model, perform(agent, cue))
            out.print()
    err.print("Recorded. `pagefault serve` shows the replay.", style="dim")
