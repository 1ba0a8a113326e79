"""Helpers for the early risk detection workbook."""
