import unittest

from shop.catalog import PRICES


class CatalogTest(unittest.TestCase):
    def test_prices_are_whole_cents(self):
        self.assertEqual({type(price) for price in PRICES.values()}, {int})
