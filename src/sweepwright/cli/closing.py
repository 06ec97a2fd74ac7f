"""What a sweep prints when it ends."""

from typing import Any

from sweepwright.cli.output import show, show_findings
from sweepwright.tasks.wording import wording_of


def show_summary(summary: dict[str, Any]) -> None:
    """Prints how the sweep went, how good its result is, and what to do next."""
    trials, wording = summary["trials"], wording_of(summary)
    show(
        f"\n{summary['status'].capitalize()} after {summary['elapsed_s']:.1f} s: "
        f"{trials['complete']} trials "
        f"complete, {trials['pruned']} pruned, {trials['failed']} failed."
    )
    for reason, count in summary["failures"].items():
        show(f"  {count} × {reason}")
    show(f"Winner: {wording.winner()}")
    if settings := wording.best_settings():
        show(f"Best settings: {settings}")
    sentences = [wording.in_plain_words(), wording.how_good(), wording.against_what()]
    for sentence in filter(None, [*sentences, *wording.further_scores()]):
        show(sentence)
    if equation := wording.equation():
        show(equation)
    if summary["findings"]:
        show("\nFindings:")
        show_findings(summary["findings"], most=8)
    show("\nNext:")
    for command, purpose in wording.next_steps():
        show(f"  {command}   # {purpose}")
