import locale

import numpy as np
import onnx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx.reference import ReferenceEvaluator
from support import dataset

from sweepwright.core.graph import Graph, open_session
from sweepwright.data import text
from sweepwright.data.text_graph import GraphTerms
from sweepwright.data.vocabulary import learn_text

SEEN = [
    "The parcel was great",
    "don't buy: awful, late & $20!",
    "Straße in Köln",
    "非常满意，速度快",
    "red;green;blue",
    "서울 맛집 👍",
]
COLUMN = learn_text("note", [*SEEN, *(f"{seen} again" for seen in SEEN)] * 2)
PIECES = st.sampled_from([*" ".join(SEEN).split(), " ", "\n", "ÖL", "ﬁ", "\u0301", "\0"])
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=8).map("".join)
CITIES = ["New York", "St. Louis", "München", "Rio de Janeiro", "7", ""]


def terms(cell):
    return COLUMN.encode([cell]).by_row().toarray()[0]


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("The parcel was\r\n(GREAT)!!", "the parcel was great"),
        ("\tthe\xa0parcel,was…Great.", "the parcel was great"),
        ("DON’T", "dont"),
        ("STRASSE in Ko\u0308ln", "Straße in Köln"),
        ("ｒｅｄ|green", "red;green"),
    ],
)
def test_case_accents_punctuation_and_line_breaks_do_not_matter(written, plain):
    assert terms(plain).any() and not terms(plain)[text.UNKNOWN]
    np.testing.assert_array_equal(terms(written), terms(plain))


def test_an_unseen_word_shares_ngrams_with_its_like():
    assert (terms("parcels") @ terms("parcel")) > 10 > (terms("parcels") @ terms("awful"))


@pytest.fixture(scope="module")
def counting_session():
    graph = Graph()
    counts = GraphTerms(COLUMN, graph.input("note", object)).sums(np.eye(COLUMN.terms))
    graph.output("counts", counts, float, COLUMN.terms)
    model = graph.model({})
    onnx.checker.check_model(model)
    return open_session(model.SerializeToString())


@given(st.lists(TEXTS, min_size=1, max_size=5))
def test_the_graph_counts_the_terms_that_python_does(counting_session, cells):
    theirs = counting_session.run(None, {"note": np.array(cells, object)[:, None]})[0]
    np.testing.assert_array_equal(theirs[:, 1:], np.array([*map(terms, cells)])[:, 1:])


@given(st.lists(TEXTS, max_size=50))
def test_a_text_counts_the_same_in_any_batch(cells):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_CHARACTERS", 30)
        together = COLUMN.encode(cells).by_row().toarray()
    assert together.tolist() == [terms(cell).tolist() for cell in cells]


@pytest.fixture(scope="module")
def categories():
    frame = pd.DataFrame({"city": CITIES * 10, "other": ["york", "new", "x"] * 20, "y": range(60)})
    schema, graph = dataset(frame, "y").schema, Graph()
    graph.output("codes", schema.to_onnx(graph).values, float, 2)
    model = graph.model({})
    return schema, model, open_session(model.SerializeToString())


@st.composite
def respelled(draw):
    words = draw(st.sampled_from([*CITIES, "York New", "New", "n/a", "7.0", "Rome"])).split()
    cases = st.sampled_from([str.upper, str.lower, str.title])
    gaps = st.sampled_from([" ", "  ", "\t", "\r\n", "\xa0"])
    edges = st.sampled_from(["", " ", "   "])
    stop = draw(st.sampled_from(["", "."])) if words and words[-1].isalpha() else ""
    return draw(edges) + draw(gaps).join(draw(cases)(word) for word in words) + stop + draw(edges)


@given(st.lists(respelled(), min_size=1, max_size=4))
def test_the_graph_matches_a_category_in_any_case_and_spacing(categories, cells):
    schema, _, session = categories
    ours = schema.encode({"city": cells, "other": cells}).values
    feed = np.array(cells, object)[:, None]
    np.testing.assert_array_equal(session.run(None, {"city": feed, "other": feed})[0], ours)


def test_categories_need_standard_operators_alone(categories):
    schema, model, _ = categories
    assert {opset.domain for opset in model.opset_import} == {"", "ai.onnx.ml"}
    cells = ["New york ", "rio  de\tJANEIRO", "Rome", "7"]
    feed = np.array(cells, object)[:, None]
    before = locale.setlocale(locale.LC_ALL)
    try:
        theirs = ReferenceEvaluator(model).run(None, {"city": feed, "other": feed})[0]
    finally:  # the reference sets it for the whole process
        locale.setlocale(locale.LC_ALL, before)
    np.testing.assert_array_equal(theirs, schema.encode({"city": cells, "other": cells}).values)
