"""Wires the layers together. Slow imports wait until the workers are starting."""
