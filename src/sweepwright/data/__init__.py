"""Reads tables, profiles and cleans their columns, and audits them."""
