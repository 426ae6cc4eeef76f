"""Verdicts, health checks, what-if and alerts: functions over a Conversation and its context."""
