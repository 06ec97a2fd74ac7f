"""Everything that talks to an MLflow tracking store."""
