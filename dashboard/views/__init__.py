"""One module per page, each with a `show(workspace)`. Pages hold no SQL and no rules."""
