// The words that a person can read inside an element. `innerText` will not do: it has transparent and
// clipped text and every option of a list, lacks shadow roots, and joins words that a margin parts.
(root) => {
  let text = "";
  let last = null;
  const range = document.createRange();
  const add = (words, rects) => {
    const boxes = [...rects].filter((box) => box.width && box.right + scrollX > 0 && box.bottom + scrollY > 0);
    if (!words || !(boxes.length || (scrolled && rects.length))) return;
    const next = rects[0];
    if (last && (next.top >= last.bottom - 2 || next.bottom <= last.top + 2)) text += "\n";
    else if (last && Math.max(last.left, next.left) - Math.min(last.right, next.right) > 1) text += " ";
    text += words;
    last = rects[rects.length - 1];
  };
  let scrolled = 0; // Inside a scrolled box, text that lies off the page can still be scrolled to.
  const walk = (element) => {
    const style = getComputedStyle(element);
    if (style.display !== "contents" && !element.checkVisibility({ opacityProperty: true })) return;
    const box = element.getBoundingClientRect();
    const clips = style.overflow !== "visible" && !["inline", "contents"].includes(style.display);
    const page = element === document.body || element === document.documentElement;
    if (clips && !page && (box.width <= 1 || box.height <= 1)) return;
    const shown = style.visibility === "visible";
    if (element.matches("input, textarea, select")) {
      // What was typed into a field is left out, or a dead Add button would seem to have worked.
      const button = ["submit", "button", "reset"].includes(element.type);
      const words = element.selectedOptions?.[0]?.label ?? (button ? element.value : "");
      if (shown) add(` ${words || (element.value ? "" : (element.placeholder ?? ""))} `, [box]);
      return;
    }
    const folded = element.matches("details:not([open])");
    const slotted = element.assignedNodes?.() ?? [];
    const moved = !page && (element.scrollTop || element.scrollLeft) ? 1 : 0;
    scrolled += moved;
    for (const node of slotted.length ? slotted : (element.shadowRoot ?? element).childNodes) {
      if (node.nodeType === Node.ELEMENT_NODE) walk(node);
      else if (node.nodeType === Node.TEXT_NODE && shown && !folded) {
        range.selectNodeContents(node);
        add(node.data.replace(/[\u00ad\u200b]/g, "").replace(/\s+/g, " "), range.getClientRects());
      }
    }
    scrolled -= moved;
  };
  walk(root);
  return text.toWellFormed();
};
