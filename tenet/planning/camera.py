"""Renders mockups with no network. A program of its own, so that a page that hangs can be ended.

Arguments: a browser, then HTML files. It saves a picture beside each, and prints a line of JSON about it.
"""

import base64
import json
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import BrowserContext, Error, Route

from tenet.gate.e2e.browser import Chromium

# Which 16-pixel squares of a picture hold an edge. That follows a page's layout, and not its colours.
_INK = """async (png) => {
  const image = new Image();
  image.src = "data:image/png;base64," + png;
  await image.decode();
  const { width, height } = image, canvas = new OffscreenCanvas(width, height).getContext("2d");
  canvas.drawImage(image, 0, 0);
  const data = canvas.getImageData(0, 0, width, height).data, inked = new Set();
  const light = (i) => (data[i * 4] + data[i * 4 + 1] + data[i * 4 + 2]) / 3;
  for (let y = 1; y < height; y++)
    for (let x = 1; x < width; x++) {
      const i = y * width + x;
      if (Math.max(Math.abs(light(i) - light(i - 1)), Math.abs(light(i) - light(i - width))) > 32)
        inked.add((y >> 4) * 1000 + (x >> 4));
    }
  return [...inked];
}"""


def shoot(context: BrowserContext, path: Path) -> dict[str, Any]:
    errors: list[str] = []
    requests: list[str] = []

    def block(route: Route) -> None:
        requests.append(route.request.url)
        route.abort()

    with context.new_page() as page, context.new_page() as easel:
        page.on("pageerror", lambda error: errors.append(error.message))
        page.route("**/*", block)
        try:
            page.set_content(path.read_text(encoding="utf-8"), timeout=15_000)
            picture = page.screenshot(path=path.with_suffix(".png"), animations="disabled", timeout=15_000)
            # A relative address makes no request from a page that has no address of its own.
            requests += page.eval_on_selector_all(
                "[src], link[href][rel~=stylesheet]",
                "all => all.map(e => e.getAttribute('src') ?? e.getAttribute('href'))"
                ".filter(to => to && !/^(data|blob|about):/.test(to))",
            )
            words = page.evaluate("document.body ? document.body.innerText.trim().length : 0")
            ink = easel.evaluate(_INK, base64.b64encode(picture).decode())
        except Error as error:
            return {"errors": [error.message]}
    return {"errors": errors, "requests": sorted(set(requests)), "characters": words, "ink": ink}


def main(browser: str, *paths: str) -> None:
    context = Chromium(browser).context("about:blank")
    context.set_offline(True)
    print("ready", flush=True)
    for path in paths:
        print(json.dumps(shoot(context, Path(path))), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
