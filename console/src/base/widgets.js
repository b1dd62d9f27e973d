// The small parts that every page is made of.
import { h, svg } from "./dom.js";

/** @import {Attributes, Child} from "./dom.js" */

const ICONS = {
  play: "M5 3l8 5-8 5z",
  stop: "M4 4h8v8H4z",
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
  refresh: "M13 8a5 5 0 1 1-1.5-3.55M13 2v3h-3",
  insert: "M3 8h9M9 4.5L12.5 8 9 11.5",
  check: "M3 8.5l3.5 3.5L13 4.5",
  catalog: "M3 4c0-2.4 10-2.4 10 0s-10 2.4-10 0v8c0 2.4 10 2.4 10 0V4M3 8c0 2.4 10 2.4 10 0",
  schema: "M2 4h4.5L8 5.5h6V13H2z",
  table: "M2.5 3h11v10h-11zM2.5 6.5h11M6.5 6.5V13",
  sidebar: "M2 3h12v10H2zM6 3v10",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 2v12M8 5l3.5-1.5M8 8l5.5-2M8 11l6-2.5",
  user: "M8 8a2.5 2.5 0 1 0 0-5 2.5 2.5 0 0 0 0 5zM3 14c0-5 10-5 10 0",
  close: "M4 4l8 8M12 4l-8 8",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  help: "M5.75 6a2.25 2.25 0 1 1 3.4 1.95C8.4 8.4 8 8.8 8 9.75M8 12.5v.01",
};

/** @typedef {keyof typeof ICONS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

/**
 * @param {Attributes} attributes
 * @param {() => unknown} act
 * @param {Child[]} children
 */
export function button(attributes, act, ...children) {
  const element = h("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", (event) => {
    event.preventDefault();
    act();
  });
  return element;
}

/**
 * @param {Icon} name
 * @param {string} label
 * @param {() => unknown} act
 */
export const iconButton = (name, label, act) =>
  button({ class: "quiet", title: label, "aria-label": label }, act, icon(name));

/**
 * Buttons of which one is pressed.
 * @template {string} T
 * @param {string} label
 * @param {readonly T[]} names
 * @param {T} first
 * @param {(name: T) => unknown} choose
 */
export function segments(label, names, first, choose) {
  const buttons = names.map((name) =>
    button(
      { "aria-pressed": String(name === first) },
      () => {
        buttons.forEach((other, i) => other.setAttribute("aria-pressed", String(names[i] === name)));
        choose(name);
      },
      name,
    ),
  );
  return h("div", { class: "segments", role: "group", "aria-label": label }, ...buttons);
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} first
 * @param {(index: number) => unknown} choose
 */
export function choice(label, options, first, choose) {
  const select = h("select", { "aria-label": label }, ...options.map((option) => h("option", {}, option)));
  select.selectedIndex = first;
  select.addEventListener("change", () => choose(select.selectedIndex));
  return select;
}

/**
 * What stands where there is nothing to show.
 * @param {string} title
 * @param {Child[]} advice
 */
export const blank = (title, ...advice) => h("div", "blank", h("strong", {}, title), h("p", {}, ...advice));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @param {string} message
 * @param {string} [title]
 */
export const failure = (message, title) =>
  h("div", { class: "failure", role: "alert" }, title && h("strong", {}, title), h("div", {}, message));

/** @param {string} state of a query, stage, task or node */
export const badge = (state) =>
  h("span", `badge ${state.toLowerCase()}`, state[0].toUpperCase() + state.slice(1).toLowerCase().replace("_", " "));

/** @param {[string, Child][]} pairs those without a value are left out */
export const facts = (pairs) =>
  pairs.filter(([, value]) => value).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value)));

/**
 * Resolves to whether the action was chosen.
 * @param {string} title
 * @param {{label: string, class: string} | null} action
 * @param {Child[]} content
 * @returns {Promise<boolean>}
 */
export function ask(title, action, ...content) {
  const close = button({}, () => dialog.close(), action ? "Cancel" : "Close");
  const form = h(
    "form",
    {},
    h("h2", {}, title),
    ...content,
    h("footer", {}, close, action && h("button", action.class, action.label)),
  );
  const dialog = h("dialog", { "aria-label": title }, form);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    dialog.close("chosen");
  });
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "chosen");
    }),
  );
}

/** The key that goes with shortcuts. */
export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
