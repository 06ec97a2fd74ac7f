"""Clustering families. Each ends as a rule that assigns any row, and that holds no training row."""

from typing import Any

import numpy as np

from sweepwright.algorithms.base import Family, Fit, FitRequest
from sweepwright.core.arrays import Array, sample_rows
from sweepwright.core.errors import TrialError
from sweepwright.core.trial import Params
from sweepwright.tasks.clustering.model import NearestCentre
from sweepwright.tasks.clustering.tuned import CLUSTERING
from sweepwright.tuning.space import Hyperparameter, Range, choice, one_of

CENTROID_ROWS = 20_000
MOST_CLUSTERS = 50


def centroids(x: Array, count: int, seed: int, starts: int = 4) -> Array:
    """At most `count` k-means centres, from the best of `starts` runs."""
    from sklearn.cluster import KMeans

    return KMeans(min(count, len(x)), n_init=starts, random_state=seed).fit(x).cluster_centers_


def _sample(request: FitRequest, most: int) -> Array:
    return request.train.x[sample_rows(len(request.train.x), most, request.seed)].astype(float)


def _kmeans(params: Params, request: FitRequest) -> Fit:
    centers = centroids(_sample(request, CENTROID_ROWS), params["clusters"], request.seed)
    return Fit(NearestCentre(centers, np.arange(len(centers))))


def _gaussian_mixture(params: Params, request: FitRequest) -> Fit:
    from sklearn.mixture import GaussianMixture

    x, count = _sample(request, CENTROID_ROWS // 2), params["clusters"]
    # Without a floor, a component collapses onto one value of a 0-or-1 column.
    floor = 0.02 * float(x.var(axis=0).mean()) + 1e-9
    mixture = GaussianMixture(
        count,
        covariance_type=params["covariance"],
        reg_covar=floor,
        init_params="k-means++",
        means_init=centroids(x, count, request.seed),
        random_state=request.seed,
    ).fit(x)
    whiteners = mixture.precisions_cholesky_
    if params["covariance"] == "diag":
        whiteners = np.stack([np.diag(row) for row in whiteners])
    whiteners = np.broadcast_to(whiteners, (count, x.shape[1], x.shape[1])).copy()
    log_determinants = np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
    offsets = -2 * (log_determinants + np.log(mixture.weights_))
    return Fit(NearestCentre(mixture.means_, np.arange(count), whiteners, offsets))


def _agglomerative(params: Params, request: FitRequest) -> Fit:
    from sklearn.cluster import AgglomerativeClustering

    clusterer = AgglomerativeClustering(params["clusters"], linkage=params["linkage"])
    return _by_prototypes(clusterer, _sample(request, CLUSTERING.pairwise_rows), request)


def _hdbscan(params: Params, request: FitRequest) -> Fit:
    from sklearn.cluster import HDBSCAN

    x = _sample(request, CLUSTERING.pairwise_rows)
    least = max(3, round(params["min_share"] * len(x)))
    min_samples = min(least, params["min_samples"])
    clusterer = HDBSCAN(min_cluster_size=least, min_samples=min_samples, copy=True)
    return _by_prototypes(clusterer, x, request)


def _by_prototypes(clusterer: Any, x: Array, request: FitRequest) -> Fit:
    """Several centres for each cluster follow its shape. Noise joins the nearest cluster."""
    labels = clusterer.fit_predict(x)
    if labels.max() >= MOST_CLUSTERS:
        raise TrialError(f"it found over {MOST_CLUSTERS} clusters")
    if labels.max() < 0:  # all rows are noise
        return Fit(NearestCentre(x.mean(axis=0, keepdims=True), np.zeros(1, int)))
    centers = []
    for label in range(labels.max() + 1):
        members = x[labels == label]
        count = np.clip(len(members) // CLUSTERING.rows_for_a_prototype, 1, CLUSTERING.prototypes)
        centers.append(centroids(members, int(count), request.seed, starts=1))
    center_labels = np.repeat(np.arange(len(centers)), list(map(len, centers)))
    return Fit(NearestCentre(np.vstack(centers), center_labels))


def _family(name: str, fit: Any, settings: dict[str, Hyperparameter]) -> Family:
    return Family(
        name,
        fit,
        settings,
        steps={"encoding": "one_hot", "dates": "number", "scaling": "standard"},
        searched_steps={
            "scaling": ("standard", "robust", "log", "min_max"),
            "selection": ("none", "pca"),
        },
    )


_CLUSTERS = {
    "clusters": Hyperparameter(3, Range(2, MOST_CLUSTERS, integer=True), Range(2, 12, integer=True))
}
CLUSTERERS = {
    family.name: family
    for family in (
        _family("kmeans", _kmeans, _CLUSTERS),
        _family(
            "gaussian_mixture",
            _gaussian_mixture,
            _CLUSTERS | {"covariance": one_of("diag", "full", "tied")},
        ),
        _family(
            "agglomerative",
            _agglomerative,
            _CLUSTERS | {"linkage": one_of("ward", "average", "complete")},
        ),
        _family(
            "hdbscan",
            _hdbscan,
            {
                "min_share": Hyperparameter(0.05, Range(0.001, 0.5), Range(0.02, 0.2, log=True)),
                "min_samples": Hyperparameter(10, Range(1, 1000, integer=True), choice(3, 10, 25)),
            },
        ),
    )
}
