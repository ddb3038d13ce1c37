// Conveniences only: every page works without this file.
"use strict";

const POLL_MS = 5000;
// After a decision the next operation appears in the same place, where a double click would land on it.
const DOUBLE_CLICK_MS = 800;

// The page gives the words, in its language, and the addresses.
const page = document.body.dataset;

/** @param {string} selector @param {ParentNode} [root] @returns {HTMLElement[]} */
const all = (selector, root = document) => Array.from(root.querySelectorAll(selector));

const controls = /** @type {(selector: string, root?: ParentNode) => (HTMLInputElement | HTMLButtonElement)[]} */ (all);

// Announce what is new. The page itself never changes under its reader.
async function poll() {
  if (document.hidden || !page.live) return;
  const response = await fetch(page.live).catch(() => null);
  if (response?.status === 401) return announce(page.saySignedOut, page.page);
  if (!response?.ok) return;
  const now = await response.json();
  if (page.latest && now.stamp !== page.stamp) announce(page.sayChanged, page.latest);
  else if (now.newest > Number(page.newest)) announce(page.sayNew, page.root);
}

/** @param {string} [text] @param {string} [href] */
function announce(text, href) {
  const toast = document.getElementById("news");
  if (!toast || toast.textContent === text) return;
  toast.replaceChildren(Object.assign(document.createElement("a"), { textContent: text, href }));
}

/** @param {HTMLElement} form */
function countTicks(form) {
  const ticked = all("[name=item]:checked", form).length;
  for (const label of all("[data-ticked]", form)) label.textContent = ticked ? (page.sayTicked ?? "").replace("{0}", String(ticked)) : "";
  for (const button of controls("[data-needs-ticks]", form)) button.disabled = ticked === 0;
}

for (const form of all("form[data-batch]")) {
  countTicks(form);
  form.addEventListener("change", () => countTicks(form));
  form.querySelector("[data-tick-all]")?.addEventListener("click", (event) => {
    event.preventDefault();
    const boxes = /** @type {HTMLInputElement[]} */ (all("[name=item]", form));
    const tick = boxes.some((box) => !box.checked);
    for (const box of boxes) box.checked = tick;
    form.dispatchEvent(new Event("change"));
  });
}

/** @param {number} step */
function moveRow(step) {
  const links = all(".row-link");
  const current = links.findIndex((link) => link.closest("li")?.contains(document.activeElement));
  links[Math.min(Math.max(current + step, 0), links.length - 1)]?.focus();
}

/** Moves to a control without working it, so no single key decides anything. @param {string} selector */
function reach(selector) {
  const control = all(selector).at(0);
  control?.closest("details")?.setAttribute("open", "");
  control?.focus();
}

function tickRow() {
  const row = document.activeElement?.closest("li");
  if (row) all("[name=item]", row).at(0)?.click();
}

const help = () => /** @type {HTMLDialogElement | null} */ (document.getElementById("shortcuts"))?.showModal();

/** @type {Record<string, (() => void) | undefined>} */
const shortcuts = {
  j: () => moveRow(1),
  k: () => moveRow(-1),
  x: tickRow,
  a: () => reach("button.approve"),
  r: () => reach("form[action$='/reject'] textarea"),
  e: () => reach("[name^='params.']"),
  "/": () => (document.querySelector("[type=search]") ? reach("[type=search]") : location.assign(`${page.root}operations`)),
  "?": help,
  gi: () => location.assign(`${page.root}`),
  go: () => location.assign(`${page.root}operations`),
};

let previousKey = "";
document.addEventListener("keydown", (event) => {
  const typing = event.target instanceof Element && event.target.matches("textarea, select, input:not([type=checkbox])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = previousKey === "g" ? shortcuts["g" + event.key] : shortcuts[event.key];
  previousKey = event.key;
  if (!action) return;
  event.preventDefault();
  action();
});

for (const button of all("[data-help]")) {
  button.hidden = false;
  button.addEventListener("click", help);
}

// A key makes a click with no detail, and is never held back.
if (document.querySelector(".next-up")) {
  const shownAt = performance.now();
  for (const button of all("button.approve")) {
    button.addEventListener("click", (event) => {
      if (event.detail > 0 && performance.now() - shownAt < DOUBLE_CLICK_MS) event.preventDefault();
    });
  }
}

// A longer delay would overflow, and fire at once.
const MAX_DELAY_MS = 2 ** 31 - 1;
// No event marks the end of the quiet time, so a timer announces it.
for (const timer of all("[data-quiet-ms]")) {
  setTimeout(() => announce(page.sayQuiet, page.latest), Math.min(Number(timer.dataset.quietMs), MAX_DELAY_MS));
}

// Back can show a page from memory. One that says what is in force now must ask again.
window.addEventListener("pageshow", (event) => {
  if (event.persisted && document.querySelector("[data-current]")) location.reload();
});

if (page.live) setInterval(poll, POLL_MS);
