import unittest

from shop.prices import dollars


class PricesTest(unittest.TestCase):
    def test_two_decimals(self):
        self.assertEqual(dollars(1205), "$12.05")
        self.assertEqual(dollars(5), "$0.05")
