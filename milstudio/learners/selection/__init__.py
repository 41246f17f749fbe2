"""Splits, held-out reports and tuning."""
