// The editor's page: catalogs, text and result around one session. It lives on while other pages are shown.
import { fill, h } from "../base/dom.js";
import { exactCount } from "../base/format.js";
import { identity } from "../base/server.js";
import { qualified } from "../base/sql.js";
import { recall, remember } from "../base/storage.js";
import { button, choice, icon, iconButton, MODIFIER } from "../base/widgets.js";
import { CatalogTree } from "./catalog.js";
import { Editor } from "./editor.js";
import { Names } from "./names.js";
import { Results } from "./results.js";
import { Run, Session } from "./statement.js";

/**
 * @import {Welcome} from "../base/server.js"
 * @import {Statement} from "../base/sql.js"
 */

const ROW_LIMITS = [1000, 100000, 1000000];
const MOST_SAVED_CHARACTERS = 1 << 20;
const FIRST_TEXT = `SELECT n.name AS nation, count(*) AS orders, round(sum(o.totalprice)) AS revenue
FROM tpch.tiny.orders o
JOIN tpch.tiny.customer c ON c.custkey = o.custkey
JOIN tpch.tiny.nation n ON n.nationkey = c.nationkey
GROUP BY n.name
ORDER BY revenue DESC`;

/** @param {HTMLElement} above whose height it sets */
function divider(above) {
  const element = h("div", { class: "divider", role: "separator", "aria-label": "Height of the editor", tabindex: 0 });
  /** @param {number} height */
  const resize = (height) => (above.style.height = `${height}px`);
  element.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", ({ pointerId, clientY }) => {
    if (element.hasPointerCapture(pointerId)) resize(clientY - above.getBoundingClientRect().top);
  });
  element.addEventListener("keydown", ({ key }) => {
    if (key === "ArrowUp" || key === "ArrowDown") resize(above.offsetHeight + (key === "ArrowUp" ? -24 : 24));
  });
  return element;
}

export class Workbench {
  user = identity.user;
  #life = new AbortController();
  #session = new Session("stretto-console");
  #textKey = `text ${location.pathname} ${identity.user}`;
  #mostRows = ROW_LIMITS[1];
  /** @type {Run | undefined} while one is under way */
  #run;
  #isStopping = false;
  #editor;
  #tree;
  #results;
  #context = h("div", "context");
  #runButton = button(
    { class: "primary", title: `${MODIFIER}+Enter` },
    () => this.#start(this.#editor.chosen()),
    icon("play"),
    "Run",
  );
  #allButton = button({ title: `${MODIFIER}+Shift+Enter` }, () => this.#start(this.#editor.all()), "Run all");
  #stopButton = button({ class: "danger", title: `${MODIFIER}+.` }, () => this.#stop(), icon("stop"), "Stop");

  /** @param {Welcome} welcome */
  constructor({ catalog = "", schema = "" }) {
    const { signal } = this.#life;
    this.#results = new Results(signal);
    const names = new Names(Object.assign(this.#session, { catalog, schema }));
    this.#editor = new Editor(names, recall(this.#textKey) ?? FIRST_TEXT, {
      onChange: (text) => remember(this.#textKey, text.length <= MOST_SAVED_CHARACTERS ? text : null),
      onLeave: () => this.#results.focus(),
    });
    this.#tree = new CatalogTree(
      names,
      {
        insert: (text) => this.#editor.insert(text),
        use: (path) => this.#startAside(`USE ${qualified(path)}`),
        preview: (path) => this.#startAside(`SELECT * FROM ${qualified(path)} LIMIT 100`),
      },
      [catalog, schema].filter(Boolean),
    );
    const limit = choice(
      "Most rows to fetch",
      ROW_LIMITS.map((rows) => `Up to ${exactCount(rows)} rows`),
      1,
      (i) => (this.#mostRows = ROW_LIMITS[i]),
    );
    this.element = h(
      "div",
      "workbench",
      this.#tree.element,
      h(
        "div",
        "work",
        h(
          "div",
          "bar",
          iconButton("sidebar", "Show or hide the catalogs", () => this.#toggleTree()),
          this.#runButton,
          this.#stopButton,
          this.#allButton,
          this.#context,
          limit,
        ),
        this.#editor.element,
        divider(this.#editor.element),
        this.#results.element,
      ),
    );
    addEventListener("keydown", (event) => this.#heedKey(event), { signal, capture: true });
    addEventListener("beforeunload", (event) => this.#run && event.preventDefault(), { signal });
    addEventListener("pagehide", () => this.#stop(), { signal });
    this.#showSession();
  }

  onShown() {
    this.#editor.focus();
  }

  /** @param {string} sql */
  open(sql) {
    this.#editor.append(sql);
    location.hash = "#/editor";
  }

  close() {
    this.#stop();
    this.#life.abort();
  }

  /** Leaves nothing of the user's in the browser. */
  forget() {
    this.close();
    remember(this.#textKey, null);
  }

  #toggleTree() {
    this.element.classList.toggle("toggled");
  }

  /** @param {KeyboardEvent} event */
  #heedKey(event) {
    if (!this.element.isConnected || !(event.ctrlKey || event.metaKey) || document.querySelector("dialog")) return;
    if (event.key === "Enter") this.#start(event.shiftKey ? this.#editor.all() : this.#editor.chosen());
    else if (event.key === ".") this.#stop();
    else return;
    event.preventDefault();
  }

  #showSession() {
    const { catalog, schema, user, transaction, properties } = this.#session;
    const hadFocus = document.activeElement;
    fill(
      this.#context,
      catalog &&
        h(
          "span",
          { class: "chip", title: "The session's schema" },
          icon("schema"),
          qualified([catalog, schema].filter(Boolean)),
        ),
      user && h("span", "chip", `as ${user}`),
      transaction && h("span", "chip notable", "In a transaction"),
      ...Array.from(properties, ([name, value]) => h("span", "chip", `${name} = ${value}`)),
    );
    this.#runButton.hidden = this.#allButton.disabled = this.#run !== undefined;
    this.#stopButton.hidden = this.#run === undefined;
    if (hadFocus === this.#runButton || hadFocus === this.#stopButton) this.#editor.focus();
  }

  #stop() {
    this.#isStopping = true;
    this.#run?.cancel();
  }

  /** @param {string} sql which is not in the editor */
  #startAside(sql) {
    if (getComputedStyle(this.#tree.element).position === "absolute") this.#toggleTree(); // it covers the result
    this.#start([{ sql, start: 0, end: 0 }]);
  }

  /** @param {Statement[]} statements which run in turn, until one fails */
  async #start(statements) {
    if (this.#run) return;
    this.#isStopping = false;
    for (const [i, statement] of statements.entries()) {
      const place = statements.length > 1 ? `Statement ${i + 1} of ${statements.length}` : "";
      const run = new Run(this.#session, statement.sql, this.#mostRows, () => this.#results.show(run, place));
      this.#run = run;
      this.#showSession();
      await run.done;
      const fault = run.error?.errorLocation && this.#editor.markFault(statement, run.error.errorLocation);
      if (run.error && fault) {
        run.error.message = run.error.message.replace(/^line \d+:\d+/, `line ${fault.line + 1}:${fault.ch + 1}`);
        this.#results.show(run, place);
      }
      if (/^(CREATE|DROP|ALTER|RENAME|ADD|SET COLUMN)|AUTHORIZATION/.test(run.page?.updateType ?? ""))
        this.#tree.refresh();
      if (run.error || this.#isStopping) break;
    }
    this.#run = undefined;
    this.#showSession();
  }
}
