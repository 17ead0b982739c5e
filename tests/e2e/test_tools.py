import asyncio
import base64

from mcp import Client, StdioServerParameters

from tenet.gate import e2e
from tests.e2e import support

# The steps are those of scenarios, so these faults are tried here, where they can share a browser tab.
QUICK = {"timeout": 0.1}
FAULTS = [
    ([{"open": "/crash"}, {"see": "Internal error"}], "step 1 (`open: /crash`). GET /crash answered 500"),
    ([{"open": "/nowhere"}, {"see": "Not found"}], "step 1 (`open: /nowhere`). The server answered 404"),
    ([{"open": "/"}, {"click": "Offers"}], "step 2 (`click: Offers`). The server answered 404"),
    ([{"open": "/blank"}, {"not see": "Error", **QUICK}], "The page is blank"),
    ([{"open": "/rows"}, {"click": "Save", **QUICK}], "could mean “Save draft” or “Save all”"),
    ([{"click": "Delete", "in": "Salt", **QUICK}], "is named “Delete” beside “Salt”"),
    ([{"not see": "Salt", **QUICK}], "The page shows “Salt”"),
]


def test_a_critic_uses_the_product_and_nothing_else(tmp_path):
    async def explore(argv):
        async with Client(StdioServerParameters(command=argv[0], args=argv[1:])) as client:

            async def perform(*steps):
                result = await client.call_tool("perform", {"steps": steps})
                return ("refused: " if result.is_error else "") + result.content[0].text

            names = {tool.name for tool in (await client.list_tools()).tools}
            assert names == {"perform", "read_page", "screenshot"}
            assert 'button "Add to cart"' in (await client.call_tool("read_page")).content[0].text
            assert "Every step passed" in await perform({"click": "Add to cart"})
            assert "Every step passed" in await perform({"see": "1 item"})
            picture = (await client.call_tool("screenshot", {"whole_page": True})).content[0]
            assert base64.b64decode(picture.data) == (tmp_path / "seen" / "explored-01.png").read_bytes()

            dead = await perform(
                {"open": "/dead"}, {"click": "Add to cart"}, {"see": "1 item", "timeout": 0.1}
            )
            assert "Failed at step 3" in dead
            assert "cart is not wired" in dead
            assert '"quantity": 2' in await perform(
                {"post": "/orders", "body": {"quantity": 2}, "status": 201}
            )

            for steps, explanation in FAULTS:
                assert explanation in await perform(*steps)

            assert "refused" in await perform({"run": "touch ran"})
            assert "refused" in await perform({"upload": {"Photo": "shop.py"}})
            assert "refused" in await perform({"open": other.url})
            assert "out of the product" in await perform({"open": "/away"})
            assert "Did you mean `click`?" in await perform({"clik": "Help"})

    with (
        support.neighbour() as other,
        support.shop(tmp_path, ELSEWHERE=other.url) as workspace,
        e2e.serving(workspace, support.SERVE) as product,
    ):
        asyncio.run(explore(e2e.browser_tools(product.url, support.chromium(), tmp_path / "seen")))
    assert other.asked == []
