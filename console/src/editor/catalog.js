// The tree of catalogs, schemas, tables and columns beside the editor.
import { fill, h } from "../base/dom.js";
import { exactCount } from "../base/format.js";
import { qualified } from "../base/sql.js";
import { button, failure, icon, iconButton, messageOf } from "../base/widgets.js";

/**
 * @import {Entry, Names} from "./names.js"
 *
 * @typedef {object} Actions
 * @property {(text: string) => void} insert
 * @property {(path: string[]) => void} use a schema
 * @property {(path: string[]) => void} preview a table
 */

const LEVELS = /** @type {const} */ (["catalog", "schema", "table"]);
const MOST_LISTED = 500;

export class CatalogTree {
  #names;
  #actions;
  /** @type {Set<string>} the qualified names of what is open */
  #opened;
  #root = h("div", "tree");
  #search = h("input", { type: "search", placeholder: "Filter tables", "aria-label": "Filter tables" });

  /**
   * @param {Names} names
   * @param {Actions} actions
   * @param {string[]} first the path that starts open
   */
  constructor(names, actions, first) {
    this.#names = names;
    this.#actions = actions;
    this.#opened = new Set(first.map((_, i) => qualified(first.slice(0, i + 1))));
    this.element = h(
      "aside",
      { class: "catalog", "aria-label": "Catalogs" },
      h(
        "div",
        "bar",
        this.#search,
        iconButton("refresh", "List the catalogs again", () => this.refresh()),
      ),
      this.#root,
    );
    this.#search.addEventListener("input", () => this.#list(this.#root, []));
    this.#root.addEventListener("keydown", (event) => this.#move(event));
    this.#list(this.#root, []);
  }

  refresh() {
    this.#names.forget();
    this.#list(this.#root, []);
  }

  /**
   * @param {HTMLElement} list
   * @param {string[]} path
   */
  async #list(list, path) {
    if (!list.firstChild) fill(list, h("p", "note", "Loading…"));
    try {
      const all = await this.#names.below(path);
      const word = this.#search.value.trim().toLowerCase();
      const entries = path.length === 2 ? all.filter(({ name }) => name.toLowerCase().includes(word)) : all;
      const most = path.length === 2 ? MOST_LISTED : Infinity;
      const rest = entries.length - most;
      fill(
        list,
        ...entries.slice(0, most).map((entry) => this.#item(entry, [...path, entry.name])),
        entries.length === 0 &&
          h("p", "note", all.length ? "No table matches" : `No ${LEVELS[path.length] ?? "column"}s`),
        rest > 0 && h("p", "note", `${exactCount(rest)} more: filter to find them`),
      );
    } catch (error) {
      fill(list, failure(messageOf(error)));
    }
  }

  /**
   * @param {Entry} entry
   * @param {string[]} path with its name
   */
  #item({ name, type }, path) {
    const { insert, use, preview } = this.#actions;
    const level = LEVELS[path.length - 1];
    const whole = qualified(path);
    if (!level) {
      return button(
        { class: "item", title: `${name} ${type}` },
        () => insert(qualified([name])),
        h("span", "name", name),
        h("span", "type", type),
      );
    }
    const list = h("div", "branch");
    const details = h(
      "details",
      { open: this.#opened.has(whole) },
      h(
        "summary",
        { class: "item", title: whole },
        icon(level),
        h("span", "name", name),
        h(
          "span",
          "actions",
          level === "schema" && iconButton("check", `Use ${whole}`, () => use(path)),
          level === "table" && iconButton("play", `Preview ${whole}`, () => preview(path)),
          iconButton("insert", `Insert ${whole}`, () => insert(whole)),
        ),
      ),
      list,
    );
    details.addEventListener("toggle", () => {
      if (details.open) {
        this.#opened.add(whole);
        this.#list(list, path);
      } else {
        this.#opened.delete(whole);
        fill(list);
      }
    });
    return details;
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const items = /** @type {HTMLElement[]} */ ([...this.#root.querySelectorAll(".item")]);
    const place = items.findIndex((item) => item === event.target);
    const parent = items[place]?.parentElement;
    if (!parent || !event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const own = parent instanceof HTMLDetailsElement ? parent : null;
    if (event.key === "ArrowUp") items[place - 1]?.focus();
    else if (event.key === "ArrowDown") items[place + 1]?.focus();
    else if (own && own.open !== (event.key === "ArrowRight")) own.open = !own.open;
    else if (event.key === "ArrowLeft") parent.parentElement?.closest("details")?.querySelector("summary")?.focus();
  }
}
