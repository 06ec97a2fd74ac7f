"""Every built-in family for classification and regression."""

from sweepwright.algorithms import (
    catboost,
    forests,
    gradient_descent,
    knn,
    lightgbm,
    linear,
    neural_net,
    svm,
    xgboost,
)

FAMILIES = {
    family.name: family
    for family in (
        linear.FAMILY,
        gradient_descent.FAMILY,
        neural_net.FAMILY,
        forests.DECISION_TREE,
        forests.RANDOM_FOREST,
        forests.EXTRA_TREES,
        knn.FAMILY,
        svm.FAMILY,
        lightgbm.FAMILY,
        catboost.FAMILY,
        xgboost.FAMILY,
    )
}
