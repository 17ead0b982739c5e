"""Scheduling, the runner and the merge queue."""
