import unittest

from shop.cart import Cart


class CartTest(unittest.TestCase):
    def test_count_and_total(self):
        cart = Cart()
        cart.add("Mug")
        self.assertIsInstance(cart.count(), int)
        self.assertIsInstance(cart.total(), int)
