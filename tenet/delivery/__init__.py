"""Getting a run to its user: what it amounts to, its pull request, its landing, and news of it."""
