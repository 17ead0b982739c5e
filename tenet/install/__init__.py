"""Installing Tenet into a repository, checking that, and removing it."""
