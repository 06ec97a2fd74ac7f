import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from support import HOUSES, TARGETS, dataset, run_here, table_for

from sweepwright.algorithms.backprop import Network
from sweepwright.algorithms.base import EarlyStopping, FitRequest, Samples
from sweepwright.algorithms.embeddings import EmbeddingLayer
from sweepwright.algorithms.forests import average_of
from sweepwright.algorithms.registry import FAMILIES
from sweepwright.config.loading import load_pipeline
from sweepwright.core.trial import Candidate, Trial
from sweepwright.export.onnx_check import checked_graph
from sweepwright.store import archive
from sweepwright.tasks.shared.refit import fit_trial
from sweepwright.tasks.shared.task import ALL_ROWS, TaskOptions
from sweepwright.tasks.tabular.task import TabularTask
from sweepwright.tuning.objective import Job, run_job


def task_for(data, name):
    return TabularTask(
        data, load_pipeline({"algorithms": [name], "validation": {"folds": 2}}), TaskOptions()
    )


def fit(task, name, params=None, fold=ALL_ROWS, steps=None, **options):
    return run_job(
        task.objective,
        Job(
            0, Candidate(name, params or {}, FAMILIES[name].steps | (steps or {})), fold, **options
        ),
    )


def model_of(task, name, params=None, rounds=None, predictions=None):
    candidate = Candidate(name, params or {}, FAMILIES[name].steps)
    trial = Trial(0, candidate, "complete", 0, 0, rounds=rounds)
    return fit_trial(task, trial, run_here(task), predictions)


@pytest.mark.parametrize("task_type", TARGETS)
@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_learns_repeats_stores_and_converts(name, task_type, tmp_path):
    task = task_for(
        dataset(
            table_for(task_type, 400).drop(columns=["postcode", "review", "day"]),
            TARGETS[task_type],
        ),
        name,
    )
    folds = [fit(task, name, fold=fold) for fold in range(2)]
    assert [result.error for result in folds] == [None, None]
    predictions = np.vstack([result.output for result in folds])
    truth = task.scorer.truth
    if task_type == "regression":
        assert np.corrcoef(predictions[:, 0], truth)[0, 1] > 0.5
    else:
        assert (
            np.mean(predictions.argmax(axis=1) == truth)
            > np.bincount(truth).max() / len(truth) + 0.08
        )
    np.testing.assert_array_equal(fit(task, name, fold=0).output, folds[0].output)
    model = model_of(task, name, rounds=folds[0].rounds, predictions=predictions)
    archive.dump(model, tmp_path / "model.skops")
    stored = archive.load(tmp_path / "model.skops")
    new = table_for(task_type, 30, seed=1)
    pd.testing.assert_frame_equal(stored.predict_frame(new), model.predict_frame(new))
    assert checked_graph(stored, task.data.rows.values)[2] < 1e-4


@pytest.mark.parametrize("name", FAMILIES)
def test_every_family_copes_with_a_class_that_its_fold_lacks_and_with_no_time(name):
    table = table_for("multiclass", 60)
    table.loc[0, "grade"] = "alone"
    task = task_for(dataset(table, "grade"), name)
    for fold in range(2):
        result = fit(task, name, fold=fold, seconds=0, paced=True)
        assert result.error is None
        assert result.output.shape[1] == 4
        np.testing.assert_allclose(result.output.sum(axis=1), 1, rtol=1e-4)


@pytest.mark.parametrize(
    "name", [name for name, family in FAMILIES.items() if family.takes_weights]
)
def test_weights_reach_every_fit(name):
    generator = np.random.default_rng(0)
    heavy = np.arange(400) % 2
    frame = pd.DataFrame(
        {"x": generator.integers(0, 3, 400), "y": 10.0 * heavy, "w": 1 + 49 * heavy}
    )
    task = task_for(dataset(frame, "y", task="regression", data={"weight": "w"}), name)
    assert fit(task, name, fold=0).output.mean() > 9


@pytest.mark.parametrize(
    "params",
    [{}, {"optimizer": "adamw", "schedule": "cosine"}, {"batch_size": 64, "schedule": "linear"}],
)
@pytest.mark.parametrize("scaling", ["standard", "mean"])
def test_gradient_descent_finds_the_closed_form_s_coefficients(params, scaling):
    houses = pd.read_csv(HOUSES).drop(columns="district")
    exact = np.linalg.lstsq(houses.assign(price=1), houses.price)[0]
    data = dataset(houses, "price")
    if scaling == "mean" and "batch_size" in params:
        params = params | {"learning_rate": 0.1}
    for name, settings in (("linear", {"alpha": 0}), ("gradient_descent", params)):
        details = fit(task_for(data, name), name, settings, steps={"scaling": scaling}).details
        np.testing.assert_allclose(
            [*details["coefficients"].values(), details["intercept"]],
            exact,
            rtol=5e-3 if "batch_size" in params else 2e-4,
        )
    assert details["coefficient_path"][-1][1:] == pytest.approx(
        [*details["coefficients"].values(), details["intercept"]]
    )
    assert len(details["curves"]["train_loss"]) == 500


@pytest.mark.parametrize("name", ["gradient_descent", "neural_net"])
@pytest.mark.parametrize("optimizer", ["momentum", "adamw", "soap"])
def test_a_diverging_fit_says_why(name, optimizer):
    task = task_for(dataset(pd.read_csv(HOUSES), "price"), name)
    assert (
        fit(task, name, {"learning_rate": 500, "optimizer": optimizer, "epochs": 10**7}).error
        == "learning rate too high"
    )


def test_descent_stops_on_least_improvement_or_on_time():
    task = task_for(dataset(pd.read_csv(HOUSES), "price"), "gradient_descent")
    assert 10 < fit(task, "gradient_descent", {"min_improvement": 1e-3}).rounds < 200
    assert fit(task, "gradient_descent", {"max_seconds": 1e-9}).rounds == 1


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    ("activation", "gated", "dropout", "has_embedding"),
    [("relu", False, 0, False), ("silu", True, 0.3, False), ("silu", True, 0.3, True)],
)
def test_the_network_s_gradients_match_finite_differences(
    classes, activation, gated, dropout, has_embedding
):
    generator = np.random.default_rng(0)
    network = Network(
        [4, 6, 5, 3 if classes == 3 else 1],
        classes,
        generator,
        activation,
        dropout,
        gated,
        np.float64,
        embedding=EmbeddingLayer(np.array([0, 2]), 1.0) if has_embedding else None,
        noise=0.1 * has_embedding,
    )
    network.params += generator.normal(0, 0.1, network.params.shape)
    x, weight = generator.normal(size=(9, 4)), generator.random(9)
    y = generator.integers(classes, size=9) if classes else generator.normal(size=9)
    network.backward(x, y, weight)
    state, start = generator.bit_generator.state, network.params.copy()

    def loss(change):
        generator.bit_generator.state = state  # the same dropout masks each time
        network.params[:] = start + change
        return network.backward(x, y, weight)

    numerical = [(loss(step) - loss(-step)) / 2e-6 for step in np.eye(len(start)) * 1e-6]
    loss(0)
    np.testing.assert_allclose(network.gradient, numerical, atol=1e-6)


def test_a_periodic_embedding_lets_a_network_follow_a_ripple_and_convert():
    x = np.random.default_rng(0).uniform(-1, 1, (1200, 2))
    task = task_for(
        dataset(pd.DataFrame(x).add_prefix("x").assign(y=np.sin(25 * x[:, 0])), "y"), "neural_net"
    )
    plain, embedded = (
        fit(task, "neural_net", {"wave_frequency": frequency, "epochs": 20}, fold=0)
        for frequency in (0.0, 6.0)
    )
    assert task.score([embedded.output]) < 0.3 * task.score([plain.output])
    model = model_of(task, "neural_net", {"wave_frequency": 6.0, "epochs": 20})
    assert checked_graph(model, task.data.rows.values)[2] < 1e-4


def test_a_row_does_not_choose_its_own_stopping_round():
    part = Samples(np.zeros((3, 1)), np.zeros(3))
    stopping = EarlyStopping(FitRequest(part, part))
    stopping.improved(1, np.array([[9.0], [1], [1]]))
    stopping.improved(2, np.array([[0.0], [2], [2]]))
    assert (stopping.round, stopping.held_out[:, 0].tolist()) == (2, [9, 2, 2])


def test_packed_trees_predict_what_scikit_learn_does():
    generator = np.random.default_rng(0)
    x, y = generator.normal(size=(600, 5)).astype(np.float32), generator.integers(4, size=600)
    forest = ExtraTreesClassifier(10, min_samples_leaf=2, random_state=0).fit(x[:300], y[:300])
    np.testing.assert_allclose(
        average_of(forest.estimators_, 4).predict(x), forest.predict_proba(x), atol=1e-6
    )


def test_boosted_trees_convert_exactly_around_zero():
    x = np.random.default_rng(0).integers(-2, 3, (300, 2))
    task = task_for(
        dataset(pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": x.prod(axis=1) + 0.5}), "y"),
        "lightgbm",
    )
    model = model_of(task, "lightgbm", rounds=30, predictions=np.zeros((300, 1)))
    assert checked_graph(model, task.data.rows.values)[2] < 1e-4


def test_lightgbm_fits_the_same_model_on_any_number_of_threads():
    x = np.random.default_rng(0).normal(size=(20_000, 12)).astype(np.float32)
    family, train = FAMILIES["lightgbm"], Samples(x, x[:, 0] * x[:, 1])
    requests = [FitRequest(train, rounds=10, cores=cores) for cores in (1, 2)]
    assert [request.threads for request in requests] == [1, 2]
    one, two = (family.fit(family.with_defaults({}), request).predictor for request in requests)
    np.testing.assert_array_equal(one.predict(x), two.predict(x))


def test_soap_finds_a_signal_in_the_small_difference_of_like_columns():
    x = np.random.default_rng(0).normal(size=(2000, 2))
    train = Samples(np.c_[x[:, 0], x[:, 0] + 0.02 * x[:, 1]].astype(np.float32), x[:, 1])
    family, errors = FAMILIES["neural_net"], {}
    for optimizer in ("adamw", "soap"):
        params = {"optimizer": optimizer, "epochs": 40, "width": 16, "dropout": 0.0}
        network = family.fit(family.with_defaults(params), FitRequest(train)).predictor
        errors[optimizer] = np.mean((network.predict(train.x)[:, 0] - train.y) ** 2)
    assert errors["soap"] < 0.5 * errors["adamw"]
