// The frame around the pages, and which of them the address names.
import { fill, h } from "./base/dom.js";
import { identity } from "./base/server.js";
import { recall, remember } from "./base/storage.js";
import { ask, blank, button, facts, icon, iconButton, MODIFIER } from "./base/widgets.js";
import { Workbench } from "./editor/workbench.js";
import { changeName, logIn, signOut } from "./login.js";
import { clusterPage } from "./monitor/cluster.js";
import { queriesPage } from "./monitor/queries.js";
import { queryPage } from "./monitor/query.js";

/** @import {Welcome} from "./base/server.js" */

const THEME_KEY = "theme";
const PAGES = ["Editor", "Queries", "Cluster"];

/** Going back to the system's theme follows the system again. */
function switchTheme() {
  const { style } = document.documentElement;
  style.colorScheme = style.colorScheme ? "" : matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  remember(THEME_KEY, style.colorScheme);
}

/** @param {Welcome} welcome */
function showHelp({ version }) {
  const keys = [
    ["Run the selection, or the statement at the cursor", `${MODIFIER}+Enter`],
    ["Run every statement", `${MODIFIER}+Shift+Enter`],
    ["Stop the query", `${MODIFIER}+.`],
    ["Complete a name", "Ctrl+Space"],
    ["Comment lines out", `${MODIFIER}+/`],
    ["Leave the editor", "Esc"],
    ["Show all of a cell", "Enter"],
    ["Sort by a cell's column", "S"],
    ["Copy a cell", `${MODIFIER}+C`],
    ["Search", "/"],
    ["Editor, queries, cluster", "1, 2, 3"],
  ];
  const licence = h("a", { href: "codemirror-licence.txt", target: "_blank" }, "CodeMirror");
  ask(
    "Keyboard",
    null,
    h("dl", "keys", ...facts(keys.map(([action, key]) => [action, h("kbd", {}, key)]))),
    h("p", "muted", `Stretto ${version}. The editor is `, licence, "."),
  );
}

/**
 * @param {KeyboardEvent} event
 * @param {Welcome} welcome
 */
function heedShortcut(event, welcome) {
  const { key, target } = event;
  const page = PAGES[Number(key) - 1];
  const isTyping = target instanceof Element && target.closest("input, textarea, select, dialog, .CodeMirror");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (page) location.hash = `#/${page.toLowerCase()}`;
  else if (key === "?") showHelp(welcome);
  else if (key === "/") /** @type {HTMLElement | null} */ (document.querySelector("[type=search]"))?.focus();
  else return;
  event.preventDefault();
}

/**
 * @param {string} name
 * @param {string} id
 * @param {Workbench} workbench
 * @param {AbortSignal} signal comes when the page is left
 */
function pageFor(name, id, workbench, signal) {
  if (name === "editor") return workbench.element;
  if (name === "queries") return queriesPage(signal);
  if (name === "query") return queryPage(signal, id, (sql) => workbench.open(sql));
  if (name === "cluster") return clusterPage(signal);
  return blank("There is no such page", h("a", { href: "#/editor" }, "Go to the editor"));
}

/**
 * @param {Welcome} welcome
 * @param {Workbench} workbench
 * @param {AbortSignal} signal ends it
 */
function showConsole(welcome, workbench, signal) {
  const main = h("main");
  const links = PAGES.map((name) => h("a", { href: `#/${name.toLowerCase()}` }, name));
  const leave = () => {
    workbench.forget();
    signOut();
  };
  fill(
    document.body,
    h(
      "header",
      "top",
      h("a", { class: "brand", href: "#/editor" }, h("img", { src: "icon.svg", alt: "" }), h("span", {}, "Stretto")),
      h("nav", {}, ...links),
      iconButton("help", "Keyboard shortcuts", () => showHelp(welcome)),
      iconButton("theme", "Switch between light and dark", switchTheme),
      welcome.authenticated
        ? h("span", "user", h("span", {}, identity.user), button({}, leave, "Sign out"))
        : button({ class: "user", title: "Change user" }, changeName, icon("user"), h("span", {}, identity.user)),
    ),
    main,
  );

  let visit = new AbortController();
  function route() {
    visit.abort();
    visit = new AbortController();
    const [, name = "editor", id = ""] = location.hash.split("/");
    const place = name === "query" ? "queries" : name;
    const lasts = AbortSignal.any([signal, visit.signal]);
    links.forEach((link, i) => link.setAttribute("aria-current", PAGES[i].toLowerCase() === place ? "page" : "false"));
    document.title = `${id || (PAGES.find((page) => page.toLowerCase() === place) ?? "Not found")} · Stretto`;
    fill(main, pageFor(name, id, workbench, lasts));
    main.scrollTop = 0;
    if (name === "editor") workbench.onShown();
  }
  addEventListener("hashchange", route, { signal });
  addEventListener("keydown", (event) => heedShortcut(event, welcome), { signal });
  route();
}

document.documentElement.style.colorScheme = recall(THEME_KEY) ?? "";
/** @type {Workbench | undefined} */
let kept;
for (;;) {
  const welcome = await logIn();
  if (kept?.user !== identity.user) {
    kept?.close();
    kept = new Workbench(welcome);
  }
  const stay = new AbortController();
  showConsole(welcome, kept, stay.signal);
  // A token expires, or a password changes. The user's session and query outlast that.
  await new Promise((resolve) => (identity.onRefused = () => resolve(null)));
  stay.abort();
}
