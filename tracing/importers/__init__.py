"""Reads the files that people already have. Every format becomes OTLP, so the store holds nothing but spans."""

from .read import read_paths, read_upload
from .source import Problem, Window, WindowNeeded

__all__ = ["Problem", "Window", "WindowNeeded", "read_paths", "read_upload"]
