"""The report's parts on a clustering."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.core.figures import number
from sweepwright.tasks.charts import Context, Part
from sweepwright.tasks.shared.charts import search_parts

MOST_TRAITS = 3


def sections(context: Context) -> dict[str, list[Part]]:
    """The report's sections, by their headings."""
    search = list(search_parts(context, is_lucky=False))
    return {"The clusters": list(_cluster_parts(context)), "The search": search}


def _cluster_parts(context: Context) -> Iterator[Part]:
    labels, points, values = (context.evidence[key] for key in ("labels", "map", "values"))
    clusters, sizes = np.unique(labels, return_counts=True)

    def draw(axes: Any) -> None:
        for cluster in clusters:
            axes.plot(*points[labels == cluster].T, ".", alpha=0.6, label=f"cluster {cluster}")

    note = (
        "The rows, flattened to the two directions in which they differ most. "
        "Groups may overlap here and still be apart."
    )
    yield from context.chart(
        "Map of the clusters", note, "first principal component", "second principal component", draw
    )
    shares = sizes / sizes.sum()
    bars = [
        (f"Cluster {c}", share / shares.max(), f"{share:.0%}")
        for c, share in zip(clusters, shares, strict=True)
    ]
    yield Part("Sizes", "Each cluster's share of the rows.", bars=bars)
    table: list[list[Any]] = [["Cluster", "What sets it apart"]]
    for cluster in clusters:
        traits = [
            _trait(column, values[:, index], labels == cluster)
            for index, column in enumerate(context.model.schema.columns)
        ]
        table.append(
            [
                cluster,
                "; ".join(
                    text
                    for strength, text in sorted(traits, reverse=True)[:MOST_TRAITS]
                    if strength > 0.2
                )
                or "nothing in one column alone",
            ]
        )
    yield Part(
        "What sets each cluster apart",
        "Medians and shares in the cluster, beside those of the other rows.",
        table=table,
        wide=True,
    )


def _trait(column: Any, values: Array, inside: Array) -> tuple[float, str]:
    """How far the cluster stands from the other rows in this column, from 0 to 1, and in words."""
    own, others = (part[~np.isnan(part)] for part in (values[inside], values[~inside]))
    if not len(own) or not len(others):
        return 0, ""
    if column.kind == "categorical":
        here, there = (
            np.bincount(part.astype(int), minlength=column.unseen + 1) / len(part)
            for part in (own, others)
        )
        code = int((here - there).argmax())
        level = column.spellings_by_code[code] or "blank"
        return (
            here[code] - there[code],
            f"{column.name} is {level} in {here[code]:.0%} (others {there[code]:.0%})",
        )
    ordered = np.sort(others)
    above = np.mean([np.searchsorted(ordered, own, side) for side in ("left", "right")]) / len(
        others
    )
    typical, usual = (
        str(np.datetime64(int(m), "s"))[:10] if column.kind == "datetime" else number(m)
        for m in map(np.median, (own, others))
    )
    return abs(
        2 * above - 1
    ), f"{'high' if above > 0.5 else 'low'} {column.name}, {typical} (others {usual})"
