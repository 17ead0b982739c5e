"""Doing a run's work on the nodes of a Ray cluster. Nothing else imports Ray."""
