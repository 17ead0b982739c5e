import unittest

from shop.cart import Cart


class CartTest(unittest.TestCase):
    def test_count_and_total(self):
        cart = Cart()
        cart.add("Mug")
        cart.add("Green tea")
        self.assertEqual((cart.count(), cart.total()), (2, 1655))

    def test_an_unknown_product_is_refused(self):
        with self.assertRaises(KeyError):
            Cart().add("Coffee")
