"""Reads tables, types and cleans their columns, and audits them."""
