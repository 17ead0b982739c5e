import unittest

from shop.cart import Cart
from shop.web import page, summary


class WebTest(unittest.TestCase):
    def test_summary(self):
        cart = Cart()
        self.assertEqual(summary(cart), "0 items, $0.00")
        cart.add("Mug")
        self.assertEqual(summary(cart), "1 item, $12.05")

    def test_page_lists_only_what_was_found(self):
        self.assertIn("<span>Mug</span> <span>$12.05</span>", page(Cart(), "mug"))
        self.assertNotIn("Teapot", page(Cart(), "mug"))
