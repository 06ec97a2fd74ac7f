import pandas as pd
from support import HOUSES, sweep

from sweepwright.api.judging import evaluate


def test_weights_count_in_any_letter_case_and_their_absence_is_said(tmp_path, in_process):
    table = pd.read_csv(HOUSES).assign(share=lambda table: 1 + table.index % 7)
    model = sweep(tmp_path, table, "price", {"data": {"weight": "share"}}, trials=1).model
    notes = []

    def score_on(frame):
        frame[1:].to_csv("new.csv", index=False)
        return evaluate(model, "new.csv", tell=notes.append)["score"]

    assert score_on(table.rename(columns=str.upper)) == score_on(table)
    assert notes == []
    assert score_on(table.drop(columns="share")) != score_on(table)
    assert "no column 'share'" in notes[0]
