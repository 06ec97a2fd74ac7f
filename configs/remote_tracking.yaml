# A tracking server. Put its credentials in MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD.
tracking:
  uri: http://127.0.0.1:5000
  experiment: shared
