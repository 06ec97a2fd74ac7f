# A grid: 4 x 2 linear models and 3 trees, each exactly once.
extends: [../configs/single_model.yaml]
data: {path: data/houses.csv, target: price}
algorithms:
  linear:
    alpha: {low: 0.1, high: 100, log: true, points: 4}
    degree: [1, 2]
  decision_tree:
    max_depth: [3, 6, 9]
search: {method: grid}
tracking: {experiment: houses}
