"""The only code that speaks to git."""
