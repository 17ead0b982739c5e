"""Scenarios that need no browser."""

import pytest

from tests.e2e import support

ORDER = "{post: /orders, body: {quantity: 2, zip: '12345'}}"
PASSING = {
    "command": """
        - {run: tr a-z A-Z, stdin: two hats, output: TWO HATS}
        - run: echo 11 items on port $PORT >&2; exit 2
        - exit: 2
        - see: 11 items
        - not see: 1 item
        - run: "echo '{\\"ok\\": true}'"
        - json: {ok: true}
        """,
    "api": """
        - post: /orders
          body: {quantity: 2, zip: "12345", tags: [new]}
          headers: {X-User: ada}
          status: 201
        - json: {quantity: 2, zip: "12345", by: ada, tags: [new]}
        - not json: {zip: 12345}
        - remember: {order: id}
        - get: /orders/${order}
        - header: {content-type: application/json}
        - output: ada
        - {post: /orders, body: '{"quantity": 0}', status: 4xx}
        - {post: /login, form: {user: ada}, status: 303}
        - {get: /admin, see: All customers}
        """,
    "no data or cookies are left": "[{get: /orders, json: []}, {get: /admin, status: 403}]",
    "restart": f"[{ORDER}, restart, {{get: /orders, json: [{{quantity: 2}}]}}]",
    "command meets server": f"[{ORDER}, {{run: cat orders.json, output: '12345'}}]",
    "refused request": "steps: [{post: /orders, body: {quantity: -1}}]\nnever: [status: 2xx]",
    "refused command": "steps: [run: exit 1]\nnever: [exit: 0]",
    "error allowed": "allow: server errors\nsteps: [{get: /crash, status: 500}]",
}
FAILING = {
    "exit status": ("[run: echo oops; exit 3]", ["step 1", "status 3", "oops"]),
    "wrong output": ("[run: echo 11 items, output: 1 item]", ["step 2", "does not say “1 item”", "11 items"]),
    "hangs": ("[{run: sleep 60, timeout: 0.1}]", ["time limit"]),
    "500": ("[get: /crash]", ["answered 500", "KeyError: 'price'"]),
    "404": ("[get: /orders, get: /nowhere]", ["step 2", "answered 404"]),
    "wrong status": ("[{get: /orders, status: 201}]", ["answered 200"]),
    "wrong json": (f"[{ORDER}, json: {{quantity: 3}}]", ["$.quantity is 2, not 3"]),
    "not json": ("[get: /, not json: {a: 1}]", ["not JSON"]),
    "forbidden": (f"steps: [{ORDER}]\nnever: [status: 201]", ["never 1", "must never happen"]),
    "500 is no refusal": ("steps: [get: /crash]\nnever: [status: 200]", ["answered 500"]),
    "no such route": ("steps: [post: /order]\nnever: [status: 201]", ["404", "not put to the test"]),
    "no such program": ("steps: [run: ./absent]\nnever: [exit: 0]", ["127", "not put to the test"]),
    "redirected away": ("[get: /away]", ["out of the product"]),
    "server dies": ("[get: /quit, run: sleep 0.3]", ["The server exited with status 3"]),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    headers = PASSING | {name: header for name, (header, _) in FAILING.items()}
    folder = tmp_path_factory.mktemp("plain")
    with support.neighbour() as other, support.shop(folder, ELSEWHERE=other.url, REUSE="1") as workspace:
        evidence = support.run(workspace, headers)
    assert other.asked == []
    return evidence


@pytest.mark.parametrize("name", PASSING)
def test_a_working_product_passes(results, name):
    text = support.outcome(results, name)
    assert text.startswith(f"Scenario `{name}` passed"), text


@pytest.mark.parametrize("name", FAILING)
def test_a_fault_blocks_and_is_explained(results, name):
    text = support.outcome(results, name)
    assert text.startswith(f"Scenario `{name}` failed")
    for part in FAILING[name][1]:
        assert part in text


def test_files_are_put_back_between_scenarios(tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    with support.shop(tmp_path) as workspace:
        workspace.run(
            "mkdir data old; echo one >data/seed; echo x >old/x; cp shop.py tool; chmod +x tool", 30
        )
        mess = "echo two >data/seed; rm -r old; ln -s ../outside old; chmod -x tool; mkdir -p new/deep"
        tidy = "grep one data/seed && test -f old/x -a ! -L old -a -x tool -a ! -e new"
        steps = f"[run: {tidy}, run: {mess}]"
        evidence = support.run(workspace, {"first": steps, "second": steps}, serve="")

        assert (evidence.findings, len(evidence.measured)) == ((), 2)
        assert workspace.run(tidy, 30).ok
    assert [path.name for path in outside.iterdir()] == ["kept"]
