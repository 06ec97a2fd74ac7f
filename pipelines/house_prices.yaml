# House prices by gradient descent. The summary prints the equation in the table's own units.
extends: [../configs/single_model.yaml]
data: {path: data/houses.csv, target: price}
steps:
  scaling: [standard, min_max, mean]
algorithms:
  gradient_descent:
    learning_rate: {low: 1e-3, high: 3, log: true}
    epochs: [50, 200, 500]
search: {method: bayes, trials: 24, metric: rmse}
tracking: {experiment: houses}
