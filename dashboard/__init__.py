"""The server process and the pages that it serves."""
