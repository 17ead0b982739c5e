import unittest

from shop.search import search


class SearchTest(unittest.TestCase):
    def test_finds_part_of_a_name(self):
        self.assertEqual(search("tea"), ["Black tea", "Green tea"])
