"""Context, knowledge, squads, skills and workers."""
