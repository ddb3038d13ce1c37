// Tells the reader what is new. The page itself never changes under them. This runs after console.js, and shares its names.
"use strict";

const POLL_MS = 5000;
// A tab in the background asks on every fourth beat.
const HIDDEN_BEATS = 4;

/** @typedef {{waiting: number, newest: number, lastNotDone: number, stamp: string, outcome?: {text: string, link: string}}} News */

const drawnAt = Number(page.newest);
let notifiedOf = drawnAt;

async function poll() {
  const response = await fetch(page.live ?? "").catch(() => null);
  if (response?.status === 401) return announce(page.saySignedOut, page.page);
  if (!response?.ok) return;
  const news = /** @type {News} */ (await response.json());
  showCount(news.waiting);
  const latest = Math.max(news.newest, news.lastNotDone);
  const words = news.lastNotDone > news.newest ? page.sayNotDone : page.sayNew;
  if (page.latest && news.stamp !== page.stamp) announce(page.sayChanged, page.latest);
  else if (latest > drawnAt) announce(words, page.root);
  else if (news.outcome) announce(news.outcome.text, news.outcome.link);
  if (latest > notifiedOf) notify(words, latest);
}

/** @param {number} waiting */
function showCount(waiting) {
  document.title = (waiting ? `(${waiting}) ` : "") + document.title.replace(/^\(\d+\) /, "");
  navigator.setAppBadge?.(waiting).catch(() => {}); // Only an installed console has an icon to mark.
}

/** @param {string} [text] @param {string} [href] */
function announce(text, href) {
  const toast = document.getElementById("news");
  if (!toast || toast.textContent === text) return;
  const link = Object.assign(document.createElement("a"), { textContent: text, href });
  if (href === page.latest) link.addEventListener("click", takeTypingAlong);
  toast.replaceChildren(link);
}

/**
 * Posts every form of the page to an address that only draws the latest page around them. Each field is named for
 * its form's action, as in "reject:comment". The token, the digest and the editor's fields also go as they are.
 * @param {Event} click
 */
function takeTypingAlong(click) {
  const hasText = controls("main textarea").some((field) => field.value !== "");
  if (!hasText && !document.querySelector("[name^='params.']")) return;
  click.preventDefault();
  const copy = Object.assign(document.createElement("form"), { method: "post", hidden: true });
  copy.action = new URL(page.latest ?? "", location.href).pathname + "/latest";
  for (const form of /** @type {HTMLFormElement[]} */ (all("main form[method=post]"))) {
    const action = form.getAttribute("action")?.split("/").at(-1);
    for (const [field, value] of new FormData(form)) {
      const name = /^(csrf|digest|contested|replace|params\..*)$/s.test(field) ? field : `${action}:${field}`;
      copy.append(Object.assign(document.createElement("input"), { type: "hidden", name, value }));
    }
  }
  document.body.append(copy);
  copy.submit();
}

// A notification can show on a locked screen, so it has nothing of any operation. Its tag makes one of several tabs' copies.
/** @param {string | undefined} words @param {number} at */
function notify(words, at) {
  notifiedOf = at;
  if (document.hasFocus() || window.Notification?.permission !== "granted") return;
  const shown = new Notification("Countersign", { body: words, tag: `countersign ${at}`, icon: `${page.root}static/icon-192.png` });
  shown.addEventListener("click", () => window.focus());
}

for (const button of all("[data-notify]")) {
  // A phone's browser shows notifications only for a service worker, which the console has not.
  button.hidden = window.Notification?.permission !== "default" || matchMedia("(pointer: coarse)").matches;
  button.addEventListener("click", async () => {
    button.hidden = (await Notification.requestPermission()) !== "default";
  });
}

// A longer delay would overflow, and fire at once.
const MAX_DELAY_MS = 2 ** 31 - 1;
// No event marks the end of the quiet time, so a timer announces it.
for (const timer of all("[data-quiet-ms]")) {
  setTimeout(() => announce(page.sayQuiet, page.latest), Math.min(Number(timer.dataset.quietMs), MAX_DELAY_MS));
}

if (page.live) {
  let beats = 0;
  setInterval(() => {
    beats++;
    if (!document.hidden || beats % HIDDEN_BEATS === 0) poll();
  }, POLL_MS);
  document.addEventListener("visibilitychange", () => document.hidden || poll());
}
