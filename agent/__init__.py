"""A MemGPT-style agent with tiered memory."""
