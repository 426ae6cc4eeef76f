"""OTLP messages: decoding them, and reading spans and log records out of them."""
