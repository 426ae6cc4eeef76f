"""What other window settings would have kept in view, and at what price. No model is called."""
