// Runs before each page's own scripts. Tells whether the page is still about to change.
(() => {
  const everything = { subtree: true, childList: true, characterData: true, attributes: true };
  // A new tab keeps its window for its first page, so this can run twice in one window.
  if (window.__tenetBusy) return window.__tenetBusy.observer.observe(document, everything);
  const timers = new Set();
  const { setTimeout: set, clearTimeout: clear } = window;
  let changed = performance.now();
  window.setTimeout = (callback, delay, ...rest) => {
    if (typeof callback !== "function" || delay > 2000) return set(callback, delay, ...rest);
    const id = set(() => (timers.delete(id), callback.apply(window, rest)), delay);
    timers.add(id);
    return id;
  };
  window.clearTimeout = window.clearInterval = (id) => (timers.delete(id), clear(id));
  const ending = (one) => one.playState === "running" && one.effect?.getComputedTiming().endTime < 2000;
  const busy = () => timers.size > 0 || performance.now() - changed < 100 || document.getAnimations().some(ending);
  busy.observer = new MutationObserver(() => (changed = performance.now()));
  busy.observer.observe(document, everything);
  Object.defineProperty(window, "__tenetBusy", { value: busy });
})();
