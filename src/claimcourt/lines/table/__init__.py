"""An insurer's own past claims, as `claimcourt import` stores them. There is no book here."""

ROWS = "rows.parquet"
"""The file that makes a folder a table's. Named here, where it can be had without the `tables` extra."""
