"""Tenet turns a plan into a reviewed branch."""

__version__ = "0.1.0"
