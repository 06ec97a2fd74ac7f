"""What users call, and the only wiring. Slow imports wait until the workers are starting."""
