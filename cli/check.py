"""`pagefault check`: diagnoses files, with no server and no stored state."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from . import inputs, options

if TYPE_CHECKING:
    from ..diagnosis.gate import Checked, Gate

_MARKS = {"error": ("✗ error", "red"), "warning": ("! warning", "yellow")}


@click.command("check")
@options.paths
@inputs.window
@click.option(
    "--fail-on",
    multiple=True,
    default=["error"],
    metavar="WHAT,...",
    help="What fails the check: error, warning (which includes errors), kinds of finding, cannot_judge.",
)
@click.option("--format", "form", type=click.Choice(["text", "json", "junit"]), default="text", help="What to print.")
@click.option("--junit", type=options.FILE, help="Also write a JUnit report to this file.")
@options.config
def command(
    paths: tuple[Path, ...],
    window: int | Literal["all"] | None,
    fail_on: tuple[str, ...],
    form: str,
    junit: Path | None,
    config: Path | None,
) -> None:
    """Find what an agent forgot, and why, in traces or chat logs.

    Exits 0 when clean, 1 on errors or when nothing could be judged, and 2 on input that it cannot use.

    \b
      pagefault check traces/
      pagefault check chat.json --window 6
      pagefault check traces/ --fail-on error,summary_loss --junit memory.xml
    """
    from ..diagnosis.diagnose import diagnose_all
    from ..diagnosis.gate import Gate, failing_kinds
    from ..tracing.config import load_config
    from .terminal import print_json, progress

    kinds, settings = failing_kinds(fail_on), load_config(config)
    conversations, problems = inputs.read_conversations(paths, window, settings)
    with progress() as bar:
        diagnosed = bar.track(diagnose_all(conversations, settings), len(conversations), description="Diagnosing")
        gate = Gate(diagnosed, [str(problem) for problem in problems])
    if form == "json":
        print_json(gate.as_json(kinds))
    elif form == "junit":
        sys.stdout.buffer.write(gate.as_junit(kinds))
    else:
        for checked in gate.checked:
            _print_conversation(checked)
    reasons = gate.reasons(kinds)
    _print_summary(gate, reasons, is_result=form == "text")
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_bytes(gate.as_junit(kinds))
    sys.exit(2 if problems else 1 if reasons else 0)


def _print_conversation(checked: "Checked") -> None:
    """Prints nothing for a conversation that was judged in full and is healthy."""
    from textwrap import fill

    from ..diagnosis.explain import details
    from ..diagnosis.gate import counted, headline
    from ..diagnosis.kinds import KINDS
    from .terminal import out, plain

    def line(prefix: str, text: str, style: str | None = None) -> None:
        wrapped = fill(plain(text), max(out.width, 60), initial_indent=prefix, subsequent_indent=" " * len(prefix))
        out.out(wrapped, style=style)

    if not (checked.diagnosis.findings or checked.unjudged or checked.incomplete):
        return
    line("", f"{checked.name}, {counted(len(checked.conversation.turns), 'turn')}", "bold")
    for finding in checked.diagnosis.findings:
        mark, colour = _MARKS[KINDS[finding.kind].severity]
        line(f"  {mark} at ", headline(finding), colour)
        for name, text in details(finding):
            line(f"      {name:<10}", text, "green" if name == "Fix" else None)
    for text in checked.unjudged:
        line("  ? ", text)
    for text in checked.incomplete:
        line("  ✗ Not fully checked: ", text, "red")
    out.out()


def _print_summary(gate: "Gate", reasons: list[str], *, is_result: bool) -> None:
    from ..diagnosis.gate import counted
    from ..diagnosis.kinds import KINDS
    from .terminal import err, out

    console = out if is_result else err
    turns = sum(len(checked.conversation.turns) for checked in gate.checked)
    errors = sum(KINDS[finding.kind].severity == "error" for finding in gate.findings)
    stand_ins = sum(checked.stand_in for checked in gate.checked)
    label = f" ({stand_ins:,} played by the offline stand-in, not a real model)" if stand_ins else ""
    console.out(
        f"{counted(len(gate.checked), 'conversation')}{label}, {counted(turns, 'turn')}: "
        f"{counted(errors, 'error')}, {counted(len(gate.findings) - errors, 'warning')}"
    )
    verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in gate.verdicts.items() if count)
    console.out(f"Verdicts: {verdicts or 'no recall question was found'}")
    if reasons:
        console.out(f"✗ Failed: {'; '.join(reasons)}", style="bold red")
    elif unjudged := sum(bool(checked.unjudged) for checked in gate.checked):
        console.out(
            f"? Passed where it could judge: {counted(unjudged, 'conversation')} not fully judged", style="bold"
        )
    else:
        console.out("✓ Passed", style="bold green")
