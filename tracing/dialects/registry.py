"""The dialects, in the order in which they are offered a span. The first to claim it reads it."""

from . import genai, native, openinference, traceloop, transcript, vercel
from .observed import Dialect

# The conventions come last, because the others borrow some of their attributes.
DIALECTS: list[Dialect] = [transcript.read, native.read, openinference.read, vercel.read, traceloop.read, genai.read]
