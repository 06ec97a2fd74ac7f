"""What a sweep prints when it ends."""

from typing import Any

from sweepwright.cli.output import show, show_findings
from sweepwright.report import wording


def show_summary(summary: dict[str, Any]) -> None:
    trials = summary["trials"]
    show(
        f"\n{summary['status'].capitalize()} after {summary['elapsed_s']:.1f} s: "
        f"{trials['complete']} trials "
        f"complete, {trials['pruned']} pruned, {trials['failed']} failed."
    )
    for reason, count in summary["failures"].items():
        show(f"  {count} × {reason}")
    show(f"Winner: {wording.winner(summary)}")
    for sentence in (
        wording.how_good(summary),
        wording.against_what(summary),
        *wording.further_scores(summary),
    ):
        show(sentence)
    if equation := wording.equation(summary):
        show(equation)
    if summary["findings"]:
        show("\nFindings:")
        show_findings(summary["findings"], most=8)
    show("\nNext:")
    for command, purpose in wording.next_steps(summary):
        show(f"  {command}   # {purpose}")
