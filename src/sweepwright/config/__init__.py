"""A pipeline's settings: frozen, validated, and strict about unknown keys."""
