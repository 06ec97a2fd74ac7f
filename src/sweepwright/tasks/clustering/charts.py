"""The report's parts on a clustering."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sweepwright.core.arrays import Array
from sweepwright.tasks.charts import Context, Part
from sweepwright.tasks.shared.charts import search_parts

MOST_TRAITS = 3


def sections(context: Context) -> dict[str, list[Part]]:
    """The report's sections, by their headings."""
    search = list(search_parts(context, is_lucky=False))
    return {"The clusters": list(_cluster_parts(context)), "The search": search}


def _cluster_parts(context: Context) -> Iterator[Part]:
    evidence = context.evidence
    labels, points, values = evidence["labels"], evidence["map"], evidence["values"]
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
        (f"Cluster {c}", float(share / shares.max()), f"{share:.0%}")
        for c, share in zip(clusters, shares, strict=True)
    ]
    yield Part("Sizes", "Each cluster's share of the rows.", bars=bars)
    table: list[list[Any]] = [["Cluster", "What sets it apart"]]
    for cluster in clusters:
        traits = [
            _trait(column, values[:, index], labels == cluster)
            for index, column in enumerate(context.model.schema.columns)
        ]
        strongest = sorted(traits, reverse=True)[:MOST_TRAITS]
        described = "; ".join(text for strength, text in strongest if strength > 0.2)
        table.append([cluster, described or "nothing in one column alone"])
    yield Part(
        "What sets each cluster apart",
        "Medians and shares in the cluster, beside those of the other rows.",
        table=table,
        wide=True,
    )


def _trait(column: Any, values: Array, inside: Array) -> tuple[float, str]:
    """How far the cluster stands from the other rows in this column, from 0 to 1, and in words."""
    is_present = ~np.isnan(values)
    own, others = values[inside & is_present], values[~inside & is_present]
    if not len(own) or not len(others):
        return 0, ""
    if column.kind == "categorical":
        return _category_trait(column, own, others)
    return _number_trait(column, own, others)


def _category_trait(column: Any, own: Array, others: Array) -> tuple[float, str]:
    """The level whose share in the cluster most exceeds its share in the other rows."""

    def shares(codes: Array) -> Array:
        return np.bincount(codes.astype(int), minlength=column.unseen + 1) / len(codes)

    here, there = shares(own), shares(others)
    code = int((here - there).argmax())
    level = column.spellings_by_code[code] or "blank"
    text = f"{column.name} is {level} in {here[code]:.0%} (others {there[code]:.0%})"
    return here[code] - there[code], text


def _number_trait(column: Any, own: Array, others: Array) -> tuple[float, str]:
    """Goes by how often a row of the cluster lies above another row. A tie counts half."""

    ordered = np.sort(others)
    ranks = [np.searchsorted(ordered, own, "left"), np.searchsorted(ordered, own, "right")]
    above = np.mean(ranks) / len(others)
    direction = "high" if above > 0.5 else "low"
    here, there = (column.shown(np.median(values)) for values in (own, others))
    text = f"{direction} {column.name}, {here} (others {there})"
    return abs(2 * above - 1), text
