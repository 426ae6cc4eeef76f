"""The background work: from stored spans to Conversations, findings and the rows that pages read."""
