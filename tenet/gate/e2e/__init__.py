"""Runs scenarios against the real product. Playwright is only ever imported by child processes."""

from tenet.gate.e2e.programs import browser_tools, find_browser
from tenet.gate.e2e.runner import run_scenarios
from tenet.gate.e2e.server import Product, ProductDown, serving

__all__ = ["Product", "ProductDown", "browser_tools", "find_browser", "run_scenarios", "serving"]
