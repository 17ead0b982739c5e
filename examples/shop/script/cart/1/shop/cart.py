"""A shopper's cart."""

from shop.catalog import PRICES


class Cart:
    def __init__(self):
        self._prices = []

    def add(self, name):
        self._prices.append(PRICES[name])

    def count(self):
        return len(self._prices)

    def total(self):
        return sum(self._prices)
