"""The DuckDB store. No other package holds SQL about traces."""
