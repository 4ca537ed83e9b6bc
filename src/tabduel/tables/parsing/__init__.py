"""Cells to typed columns: numbers, dates, levels, and each column's role."""
