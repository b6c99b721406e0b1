"""Struck-out text and hidden rows, which the workbook library does not report."""
