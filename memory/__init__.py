"""Window policies, rankers and token counting, shared by the live agent and the what-if."""
