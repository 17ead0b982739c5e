// A selector engine: from some words to the row, card, form or dialog that they belong to.
({
  queryAll(anchor) {
    const parts = `tr, li, article, section, form, fieldset, dialog, details, nav, aside, header, footer, main,
      table, ul, ol, [role=row], [role=listitem], [role=dialog], [role=alertdialog], [role=group],
      [role=region], [role=navigation], [role=tabpanel], [role=menu]`;
    const alike = (a, b) =>
      a !== b &&
      a.tagName === b.tagName &&
      a.className === b.className &&
      (a.className || a.firstElementChild?.tagName === b.firstElementChild?.tagName);
    const words = anchor.textContent.trim();
    if (anchor.matches(parts) || anchor.querySelector("a, button, input, select")) return [anchor];
    let nearest = null;
    for (let at = anchor.parentElement; at && at !== document.body; at = at.parentElement) {
      if (at.matches("tr, li")) return [at];
      if (at.textContent.trim() === words && !at.querySelector("button, input, select")) continue;
      nearest ??= at;
      if (at.matches("header") && at.parentElement?.matches("article, section, dialog")) continue;
      if (at.matches(parts) || [...(at.parentElement?.children ?? [])].some((one) => alike(at, one))) return [at];
    }
    return [nearest ?? anchor];
  },
  query(anchor) {
    return this.queryAll(anchor)[0];
  },
});
