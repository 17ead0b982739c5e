"""Finding products."""

from shop.catalog import PRICES


def search(query):
    return sorted(name for name in PRICES if query in name)
