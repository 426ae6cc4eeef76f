"""Replay, Memory map and Tokens: one front end (`web/`) for the dashboard and for the offline report."""
