# Tunes a script that prints its loss after each epoch.
objective:
  command: [python, code/script.py, --lr, "{learning_rate}", --width, "{width}"]
  metric: val_loss
  direction: minimize
parameters:
  learning_rate: {low: 1e-4, high: 1, log: true, start: 1e-3}
  width: [4, 16, 64]
search: {trials: 12}
tracking: {experiment: own-code}
