# A wide space for boosted trees alone.
algorithms:
  lightgbm:
    learning_rate: {low: 0.01, high: 0.15, log: true}
    num_leaves: {low: 2, high: 200, log: true}
    min_child_samples: {low: 1, high: 64, log: true}
    colsample_bytree: {low: 0.4, high: 1}
    extra_trees: [false, true]
