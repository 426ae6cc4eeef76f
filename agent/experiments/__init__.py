"""The MemGPT paper's four experiments. Each compares the agent with a model that has only its prompt."""
