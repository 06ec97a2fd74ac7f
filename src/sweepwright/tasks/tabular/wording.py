"""A classifier's or a regressor's summary, in sentences."""

from sweepwright.core.figures import number, rounded
from sweepwright.metrics.decisions import in_words
from sweepwright.tasks.shared.wording import TableWording
from sweepwright.tasks.wording import Summary

FEW_ROWS = 500
MOST_TERMS = 30


class TabularWording(TableWording):
    """Words a classifier's or a regressor's summary, with any alternative split's score."""

    export = "onnx --out model.onnx"

    def title(self) -> str:
        """The report's heading, which names the target."""
        return f"Predicting {self.summary['target']}"

    def in_plain_words(self) -> str | None:
        """From the rows that were held out in the sweep. A run of format 1 has no such figures."""
        if not (does := self._what_it_does()):
            return None
        like_these = " and ".join(map(_rows_like_these, self.summary.get("other_splits", [])))
        rows = f"new rows {like_these}" if like_these else "rows that it had not seen"
        return f"On {rows}, {does}"

    def _what_it_does(self) -> str | None:
        summary, target = self.summary, self.summary["target"]
        if found := summary.get("decisions"):
            finds = in_words(found, target, summary["positive"]).removeprefix("It ")
            return f"the model {finds}"
        if "share_right" in summary:
            return (
                f"the model gets {target} right for "
                f"{100 * summary['share_right']:.3g} in 100. Always guessing the commonest class "
                f"gets {100 * summary['share_of_commonest']:.3g}."
            )
        if "mean_error" in summary:
            errors = (summary[key] for key in ("mean_error", "mean_error_of_guessing"))
            own, guessing = (rounded(error, error / 5) for error in errors)
            return (
                f"the model's {target} is off by {own} on average. "
                f"Always guessing the average is off by {guessing}."
            )
        return None

    def ways_to_use(self, run: str) -> list[tuple[str, str]]:
        """With the reasons too."""
        predicting, *others = super().ways_to_use(run)
        explaining = f"sweepwright explain {run} {self.new_rows}", "see the reasons for each row"
        return [predicting, explaining, *others]

    def how_good(self) -> str:
        """The estimate, with the rows that it holds for."""
        others = self.summary.get("other_splits", [])
        like_these = " and ".join(map(_rows_like_these, others))
        sentences = [self._expect_on(f"new rows {like_these}".strip())]
        for other in others:
            result = f"expect about {self._score(other['score'])}"
            if other["score"] is None:
                result = f"it may be far worse; set validation.{other['split']} to score that"
            sentences.append(f"On {_other_rows(other)}, {result}.")
        return " ".join(sentences)

    def against_what(self) -> str:
        """Whether the estimate beats the baseline, and where the model does not."""
        summary, others = self.summary, self.summary.get("other_splits", [])
        sentences = [self._against_baseline("The first" if others else "That")]
        if not summary["beats_baseline"]:
            return sentences[0]
        sign = 1 if summary["higher_is_better"] else -1
        for other in others:
            if other["score"] is not None and sign * other["score"] <= sign * summary["baseline"]:
                sentences.append(f"On {_other_rows(other)}, the model does not.")
        return " ".join(sentences)

    def equation(self) -> str | None:
        """The model's equation in the data's own units, or None if it has no short one."""
        summary = self.summary
        if "coefficients" not in summary or len(summary["coefficients"]) > MOST_TERMS:
            return None
        left = summary["target"]
        if "classes" in summary:
            left = f"log odds of {summary['classes'][1]}, before calibration"
        terms = (
            f" {'-' if value < 0 else '+'} {abs(value):.6g} × [{name}]"
            for name, value in summary["coefficients"].items()
        )
        floor = "" if summary.get("least") is None else f", and at least {summary['least']:g}"
        return f"{left} = {summary['intercept']:.6g}{''.join(terms)}{floor}"

    def _caution(self) -> str:
        if (rows := self.summary["rows"]) < FEW_ROWS:
            return (
                f"Watch out: {rows} rows are few, "
                "so more data would likely help more than more time."
            )
        return (
            "Nothing in the table looks wrong. The score holds as long as new rows resemble these."
        )

    def _other_scores(self) -> list[str]:
        summary, sentences = self.summary, super()._other_scores()
        for key, name in (("holdout", "untouched holdout"), ("test", "test file")):
            if key in summary:
                sentences.append(
                    f"On the {name} ({summary[key]['rows']:,} rows), "
                    f"{summary['metric']} is {number(summary[key]['score'])}."
                )
        if abs(summary.get("threshold", 0.5) - 0.5) > 1e-9:
            sentences.append(
                f"It predicts {summary['positive']!r} when that probability is over "
                f"{summary['threshold']:.3g}."
            )
        return sentences


def _rows_like_these(other: Summary) -> str:
    if other["split"] == "group":
        return f"with a {other['column']!r} that is in this table"
    return f"from this table's span of {other['column']!r}"


def _other_rows(other: Summary) -> str:
    if other["split"] == "group":
        return f"unseen values of {other['column']!r}"
    return f"rows that are later by {other['column']!r}"


WORDING = TabularWording
