"""How often a job gets the lessons that bear on it, and others: python -m benchmarks.relevance

The lessons, the jobs and the labels are model-written. The bar in `search.related` was set on them.
"""

import tempfile
from pathlib import Path

from tenet.memory.library import Library
from tenet.records.config import Config

LESSONS = {
    "cents": "Prices are stored as whole cents. Floats broke the totals.",
    "stripe": "Stripe retries webhooks for three days, so each handler must be idempotent on the event id.",
    "zone": "Order timestamps are UTC in the database. Convert to the shop's timezone only when rendering.",
    "locks": "Adding an index in a migration locks the orders table unless it is created concurrently.",
    "excel": "CSV exports need a byte order mark, or Excel garbles accented customer names.",
    "thumbs": "Thumbnails must be rotated by their EXIF orientation before resizing an uploaded image.",
    "mail": "Emails are sent from the queue, never inside a request: the SMTP relay can hang for a minute.",
    "cookie": "The session cookie is SameSite=Lax, so it is lost on the POST back from the OAuth provider.",
    "stock": "Reserve stock with SELECT FOR UPDATE. Two checkouts once sold the same last item.",
    "cache": "The catalog is cached in Redis for ten minutes. Invalidate it whenever a product is saved.",
    "cursor": "We paginate the API with cursors rather than offsets, since rows shift while clients read.",
    "vat": "VAT is rounded once per invoice, not per line, as the accountant requires.",
    "soft": "Customers are soft-deleted. Every query on them must filter on deleted_at.",
    "carrier": "The shipping carrier's sandbox allows five requests a second and answers 429 without a body.",
    "accents": "Search folds accents with unaccent(), so queries must go through the same normaliser.",
    "argon": "Passwords are hashed with argon2. Old bcrypt hashes are upgraded at login.",
    "pdf": "The PDF renderer has no CJK fonts in the container; install them in the Dockerfile.",
    "flags": "Feature flags are read once at boot, so toggling one takes a restart.",
    "dark": "Colours come from CSS variables in theme.css. Hard-coded ones break dark mode.",
    "coupon": "Coupons never stack: the larger discount wins.",
}
# A title, a body, and the lessons that its author should see.
JOBS = [
    (
        "Refunds",
        "When Stripe reports a refund, mark the order as refunded and restore its stock.",
        "stripe stock",
    ),
    ("Bulk prices", "Ten or more of an item cost 5% less. Show the saving in the cart.", "cents"),
    (
        "Daily sales report",
        "Group orders by day in the shop's timezone, and total each day's prices.",
        "zone cents",
    ),
    (
        "Speed up order history",
        "The history page is slow. Add a migration with an index on the buyer.",
        "locks",
    ),
    (
        "Export customers",
        "An admin downloads all customers as CSV, with name, city and lifetime spend.",
        "excel soft",
    ),
    (
        "Avatars",
        "A member uploads an image, which is cropped square and shown beside their reviews.",
        "thumbs",
    ),
    (
        "Password reset",
        "A visitor asks for a link by email, valid for an hour, and picks a new one.",
        "argon mail",
    ),
    (
        "Sign in with Google",
        "Use OAuth. After the callback the visitor has a session and keeps their cart.",
        "cookie",
    ),
    ("Edit a product", "An admin changes a title or description, and the catalog shows it at once.", "cache"),
    ("List reviews over HTTP", "GET /api/reviews returns JSON, newest first, paginated by fifty.", "cursor"),
    ("Invoices", "Each paid order gets a numbered PDF with the seller's address and the VAT due.", "vat pdf"),
    (
        "Tracking",
        "Poll the carrier for each open parcel, and show its progress on the order page.",
        "carrier",
    ),
    ("Search suggestions", "While someone types, offer up to five matching titles below the box.", "accents"),
    ("Birthday offer", "Members get a coupon in the week of their birthday.", "coupon"),
    ("Restyle the buttons", "Give them rounded corners and the new brand colours.", "dark"),
    ("Charge in yen", "Some currencies have no minor unit. Amounts must still add up.", "cents"),
    ("Footer", "Add a footer with links to the terms, the privacy policy and the contact form.", ""),
    ("Health check", "GET /healthz answers 200 with the version, for the load balancer.", ""),
    ("Sitemap", "Serve sitemap.xml with every public page, and name it in robots.txt.", ""),
    (
        "Sticky header",
        "The header stays in view on scrolling. On phones it folds into a menu that floats.",
        "",
    ),
    (
        "Upgrade the linter",
        "Move to the newest release, turn on its import rules and mend what it finds.",
        "",
    ),
    (
        "Not found page",
        "An unknown address gets a friendly message and a way back home, with status 404.",
        "",
    ),
    (
        "Keyboard shortcuts",
        "Slash focuses the nearest box, and Escape closes any dialog. List them in order.",
        "",
    ),
    (
        "Contributor guide",
        "Explain how to clone, install and send a pull request. Keep it to ten minutes.",
        "",
    ),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        (notes := Path(folder, ".tenet/knowledge")).mkdir(parents=True)
        for name, text in LESSONS.items():
            (notes / f"{name}.md").write_text(f"---\nverified: unverified\n---\n{text}\n")
        library, due, missed, extra = Library(Path(folder), Config()), 0, 0, 0
        for title, body, labels in JOBS:
            shown, wanted = library.notes(title, body), set(labels.split())
            given = {name for name, text in LESSONS.items() if text in shown}
            due, missed, extra = due + len(wanted), missed + len(wanted - given), extra + len(given - wanted)
            if given != wanted:
                print(f"{title}: missed {sorted(wanted - given)}, extra {sorted(given - wanted)}")
        others = len(JOBS) * len(LESSONS) - due
        print(f"Given: {due - missed} of {due} related lessons, and {extra} of {others} unrelated ones.")


if __name__ == "__main__":
    main()
