"""One small adapter per agent, over one supervisor."""
