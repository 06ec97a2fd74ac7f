"""A clustering's summary, in sentences."""

from sweepwright.tasks.shared.wording import TableWording


class ClusteringWording(TableWording):
    """Words a clustering's summary, and says whether the table has real groups."""

    unseen_by_folds = "some of the rows"

    def title(self) -> str:
        """The report's heading, which has no target to name."""
        return "Groups in the table"

    def in_plain_words(self) -> str:
        """Whether there are groups."""
        if self.summary["beats_baseline"]:
            return f"The rows fall into {self.summary['clusters']} groups."
        return "The rows form no clear groups."

    def how_good(self) -> str:
        """The number of clusters, and how far apart they are."""
        separation = self._score(self.summary["estimate"]["value"])
        return (
            f"The best grouping has {self.summary['clusters']} clusters, with a separation of "
            f"{separation} (1 is perfectly apart and 0 is chance), {self._likely()}."
        )

    def against_what(self) -> str:
        """Whether that is more than a table with no groups would give."""
        if self.summary["beats_baseline"]:
            return f"That is clearly above {self._baseline()}."
        return f"The table has no real groups: that is not clearly above {self._baseline()}."

    def _caution(self) -> str:
        return (
            "Watch out: the groups follow the columns that you gave, "
            "so leave out those that should not count."
        )


WORDING = ClusteringWording
