"""A multilayer perceptron."""

import numpy as np

from sweepwright.algorithms.backprop import Network
from sweepwright.algorithms.base import Family, Fit, Job
from sweepwright.algorithms.descent import SHARED_SETTINGS, Descent, patience_setting
from sweepwright.algorithms.optimizers import SCHEDULES
from sweepwright.algorithms.waves import wave_layer
from sweepwright.core.space import (
    COUNT,
    NOT_NEGATIVE,
    POSITIVE,
    Params,
    Range,
    Setting,
    choice,
    one_of,
)


def fit(params: Params, job: Job) -> Fit:
    sizes = [job.train.x.shape[1], *[params["width"]] * params["layers"], job.outputs]
    generator = np.random.default_rng(job.seed)
    network = Network(
        sizes,
        job.classes,
        generator,
        params["activation"],
        params["dropout"],
        params["input_gates"],
        waves=wave_layer(job.train.x, params["wave_frequency"]),
        noise=params["input_noise"],
    )
    return Descent(network, params, job, keeps_best=True).run()


FAMILY = Family(
    "neural_net",
    fit,
    {
        "learning_rate": Setting(0.015, POSITIVE, Range(3e-3, 0.035, log=True)),
        "dropout": Setting(0.1, Range(0, 0.9), choice(0.0, 0.1, 0.2, 0.35)),
        "epochs": Setting(60, COUNT, Range(20, 400, log=True, integer=True)),
        "width": Setting(128, Range(1, 8192, integer=True), choice(64, 128, 256)),
        "layers": Setting(2, Range(1, 32, integer=True), choice(2, 3)),
        "weight_decay": Setting(0.05, NOT_NEGATIVE, Range(0.005, 0.5, log=True)),
        "activation": one_of("silu", "relu"),
        "input_gates": one_of(True, False),
        "wave_frequency": Setting(0.0, NOT_NEGATIVE, choice(0.0, 0.5, 1.0, 2.0, 6.0)),
        "input_noise": Setting(0.0, NOT_NEGATIVE, choice(0.0, 0.05, 0.2)),
        "batch_size": Setting("auto", COUNT, words=("full", "auto")),
        "optimizer": one_of("adamw", "momentum", searched=False),
        "schedule": Setting("cosine", words=tuple(SCHEDULES)),
        "patience": patience_setting("auto"),
        **SHARED_SETTINGS,
    },
    steps={"encoding": "mixed", "scaling": "log"},
    searched_steps={
        "screening": ("none", "useful"),
        "scaling": ("robust", "log"),
        "expansion": ("none", "piecewise"),
        "engineered": ("none", "crosses"),
        "target_transform": ("none", "log", "sqrt"),
    },
)
