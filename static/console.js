// Conveniences only: every page works without this file.
"use strict";

// After a decision the next operation, or a changed one, appears in the same place, where a double click would land on it.
const DOUBLE_CLICK_MS = 800;

// The page gives the words, in its language, and the addresses.
const page = document.body.dataset;

/** @param {string} selector @param {ParentNode} [root] @returns {HTMLElement[]} */
const all = (selector, root = document) => Array.from(root.querySelectorAll(selector));

const controls = /** @type {(selector: string, root?: ParentNode) => (HTMLInputElement | HTMLButtonElement)[]} */ (all);

// The server writes times in the zone that it was last told of. If that is not this browser's, the page is drawn again.
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (page.zone && zone && zone !== page.zone && sessionStorage.getItem("zone") !== zone) {
  sessionStorage.setItem("zone", zone); // Once only, whatever comes of it.
  const again = new URL(page.page + location.hash, location.href);
  again.searchParams.set("zone", zone);
  again.searchParams.set("detected", "1");
  location.replace(again);
}

/** Adds up the ticked rows' shares, which are whole numbers of the total's last decimal place. @param {HTMLElement} total */
function addUp(total) {
  const places = Number(total.dataset.places);
  let sum = 0n;
  for (const [id, share] of Object.entries(JSON.parse(total.dataset.shares ?? "{}"))) {
    if (document.querySelector(`#row-${id} [name=item]:checked`)) sum += BigInt(share);
  }
  const format = new Intl.NumberFormat(page.numbers, { minimumFractionDigits: places, numberingSystem: "latn" });
  total.textContent = format.format(/** @type {any} */ (`${sum}e-${places}`)); // A string is formatted exactly.
}

/** @param {HTMLElement} form */
function countTicks(form) {
  const ticked = all("[name=item]:checked", form).length;
  for (const label of all("[data-ticked]", form)) label.textContent = ticked ? (page.sayTicked ?? "").replace("{0}", String(ticked)) : "";
  for (const button of controls("[data-needs-ticks]", form)) button.disabled = ticked === 0;
  all("[data-shares]", form).forEach(addUp);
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
  for (const open of all(".reject[open]")) open.removeAttribute("open"); // It stands in Approve's place.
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
if (document.querySelector(".next-up, main:has(.refusal) .approve.changed")) {
  const shownAt = performance.now();
  for (const button of all("button.approve")) {
    button.addEventListener("click", (event) => {
      if (event.detail > 0 && performance.now() - shownAt < DOUBLE_CLICK_MS) event.preventDefault();
    });
  }
}

// Back can show a page from memory. One that says what is in force now must ask again.
window.addEventListener("pageshow", (event) => {
  if (event.persisted && document.querySelector("[data-current]")) location.reload();
});
