// Keeps what a person ticked or typed through Back and a reload. Browsers do that by a control's position, which
// puts a value beside another row or a newer revision, so our forms forbid it. Here it is kept by what it was meant for.
"use strict";

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** @param {Control} control */
const isTick = (control) => control.type === "checkbox" || control.type === "radio";

/** Names a control by its form, the revision that the form is for, and its own meaning. @param {HTMLFormElement} form @param {Control} control */
function keyOf(form, control) {
  const shown = Array.from(form.querySelectorAll("[data-shown]"), (field) => field.getAttribute("value"));
  // A row's tick ends in the time at which the page was drawn, which is no part of its meaning.
  const meaning = control.name === "item" ? control.value.replace(/_[^_]*$/, "") : control.value;
  return JSON.stringify([form.getAttribute("action"), shown, control.name, isTick(control) ? meaning : ""]);
}

/**
 * A review page has a name, under which its ticks are also found in the other language. All else stays with
 * its entry in the history.
 * @param {HTMLFormElement} form @param {Control} control
 */
const isByName = (form, control) => control.name === "item" && Boolean(form.dataset.review);

/** @param {HTMLFormElement} form @returns {Record<string, boolean>} */
const ticksOf = (form) => JSON.parse(sessionStorage.getItem(`review ${form.dataset.review}`) ?? "{}");

/** @param {HTMLFormElement} form @returns {Control[]} */
const fieldsOf = (form) => Array.from(form.querySelectorAll("input:not([type=hidden], [type=submit]), textarea, select"));

/** @param {HTMLFormElement} form @param {Control[]} controls */
function remember(form, controls) {
  const entry = { ...history.state };
  const ticks = ticksOf(form);
  for (const control of controls) {
    const kept = isByName(form, control) ? ticks : entry;
    kept[keyOf(form, control)] = isTick(control) ? /** @type {HTMLInputElement} */ (control).checked : control.value;
  }
  if (form.dataset.review) sessionStorage.setItem(`review ${form.dataset.review}`, JSON.stringify(ticks));
  history.replaceState(entry, "");
}

/** @param {HTMLFormElement} form */
function restore(form) {
  const ticks = ticksOf(form);
  for (const control of fieldsOf(form)) {
    const kept = (isByName(form, control) ? ticks : history.state)?.[keyOf(form, control)];
    const property = isTick(control) ? "checked" : "value";
    if (kept === undefined || control.disabled || kept === Reflect.get(control, property)) continue;
    Reflect.set(control, property, kept);
    control.closest("details")?.setAttribute("open", ""); // Nothing is sent from out of sight.
  }
}

for (const form of /** @type {NodeListOf<HTMLFormElement>} */ (document.querySelectorAll("form[method=post][autocomplete=off]"))) {
  // If the browser refuses storage, this throws, and the page goes on working as it does without scripts.
  restore(form);
  form.addEventListener("input", (event) => remember(form, [/** @type {Control} */ (event.target)]));
  form.addEventListener("change", () => remember(form, fieldsOf(form).filter(isTick))); // One press can change several.
  // A page that the browser has kept whole may be older than a choice that was made in the other language.
  addEventListener("pageshow", (event) => {
    if (!event.persisted) return;
    restore(form);
    form.dispatchEvent(new Event("change"));
  });
  for (const button of form.querySelectorAll("[name=flip]")) button.remove();
  for (const tick of form.querySelectorAll(".tick [inert]")) tick.removeAttribute("inert");
}
