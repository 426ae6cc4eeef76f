"""Routes, guards and background work of `pagefault serve`."""
