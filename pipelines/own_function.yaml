# Tunes a training loop that yields its loss after each epoch.
objective:
  function: code/numpy_loop.py:fit
  metric: val_loss
  direction: minimize
parameters:
  learning_rate: {low: 1e-4, high: 1, log: true, start: 1e-3}
  width: {low: 2, high: 64, log: true}
  optimizer: [sgd, sign]
  momentum: {low: 0.0, high: 0.99, when: {optimizer: sgd}}
  epochs: 30
search: {trials: 40}
tracking: {experiment: own-code}
