"""A multilayer perceptron."""

import numpy as np

from sweepwright.algorithms.backprop import Network
from sweepwright.algorithms.base import Family, Fit, FitRequest
from sweepwright.algorithms.descent import SHARED_HYPERPARAMETERS, Descent, patience_hyperparameter
from sweepwright.algorithms.embeddings import embedding_layer
from sweepwright.algorithms.optimizers import OPTIMIZERS, SCHEDULES
from sweepwright.core.trial import Params
from sweepwright.tuning.space import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    Hyperparameter,
    Range,
    choice,
    one_of,
)


def fit(params: Params, request: FitRequest) -> Fit:
    """Trains a network, and keeps its averaged weights from the best epoch."""
    sizes = [request.train.x.shape[1], *[params["width"]] * params["layers"], request.outputs]
    generator = np.random.default_rng(request.seed)
    network = Network(
        sizes,
        request.classes,
        generator,
        params["activation"],
        params["dropout"],
        params["input_gates"],
        embedding=embedding_layer(request.train.x, params["wave_frequency"]),
        noise=params["input_noise"],
    )
    return Descent(network, params, request, keeps_best=True).run()


FAMILY = Family(
    "neural_net",
    fit,
    {
        "learning_rate": Hyperparameter(0.015, POSITIVE, Range(3e-3, 0.035, log=True)),
        "dropout": Hyperparameter(0.1, Range(0, 0.9), choice(0.0, 0.1, 0.2, 0.35)),
        "epochs": Hyperparameter(60, COUNT, Range(20, 400, log=True, integer=True)),
        "width": Hyperparameter(128, Range(1, 8192, integer=True), choice(64, 128, 256)),
        "layers": Hyperparameter(2, Range(1, 32, integer=True), choice(2, 3)),
        "weight_decay": Hyperparameter(0.05, NOT_NEGATIVE, Range(0.005, 0.5, log=True)),
        "activation": one_of("silu", "relu"),
        "input_gates": one_of(True, False),
        "wave_frequency": Hyperparameter(0.0, NOT_NEGATIVE, choice(0.0, 0.5, 1.0, 2.0, 6.0)),
        "input_noise": Hyperparameter(0.0, NOT_NEGATIVE, choice(0.0, 0.05, 0.2)),
        "batch_size": Hyperparameter("auto", COUNT, words=("full", "auto")),
        "optimizer": Hyperparameter("adamw", None, choice("adamw", "soap"), tuple(OPTIMIZERS)),
        "schedule": Hyperparameter("cosine", words=tuple(SCHEDULES)),
        "patience": patience_hyperparameter("auto"),
        **SHARED_HYPERPARAMETERS,
    },
    steps={"encoding": "mixed", "scaling": "log"},
    searched_steps={
        "screening": ("none", "useful"),
        "numbers": ("plain", "codes"),
        "scaling": ("robust", "log"),
        "expansion": ("none", "piecewise"),
        "engineered": ("none", "crosses"),
        "target_transform": ("none", "log", "sqrt"),
    },
)
