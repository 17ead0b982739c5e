"""What the shop sells, with prices in cents."""

PRICES = {"Green tea": 450, "Black tea": 399, "Teapot": 2400, "Mug": 1205}
