"""Hook handlers. They run on every tool call, so they import almost nothing."""
