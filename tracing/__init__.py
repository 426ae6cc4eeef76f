"""From spans to Conversations: emitting, decoding, rebuilding and storing."""
