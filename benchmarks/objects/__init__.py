"""Counting, outlines and totals, on sets with boxes or masks."""
