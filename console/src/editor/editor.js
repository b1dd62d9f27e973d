// The text of the statements, in CodeMirror.
import { h } from "../base/dom.js";
import { MODE, splitStatements } from "../base/sql.js";
import { complete } from "./complete.js";

/**
 * @import {Statement} from "../base/sql.js"
 * @import {Names} from "./names.js"
 */

export class Editor {
  element = h("div", "editor");
  #names;
  #mirror;
  /** @type {CodeMirror.TextMarker | undefined} */
  #fault;

  /**
   * @param {Names} names
   * @param {string} text
   * @param {{onChange: (text: string) => void, onLeave: () => void}} listeners
   */
  constructor(names, text, { onChange, onLeave }) {
    this.#names = names;
    this.#mirror = CodeMirror(this.element, {
      value: text,
      mode: MODE,
      theme: "stretto",
      lineNumbers: true,
      lineWrapping: true,
      matchBrackets: true,
      autoCloseBrackets: "()[]",
      smartIndent: false,
      screenReaderLabel: "SQL",
      placeholder: "Write SQL here, or pick a table from the catalogs",
      extraKeys: {
        "Ctrl-Space": () => this.#offer(),
        "Ctrl-/": "toggleComment",
        "Cmd-/": "toggleComment",
        Tab: (mirror) => mirror.execCommand(mirror.somethingSelected() ? "indentMore" : "insertSoftTab"),
        "Shift-Tab": "indentLess",
        Esc: onLeave,
      },
      tabSize: 2,
    });
    this.#mirror.on("changes", () => {
      this.#fault?.clear();
      onChange(this.#mirror.getValue());
    });
    this.#mirror.on("inputRead", (mirror, { text: [typed] }) => {
      const isCode = !/string|comment|number/.test(mirror.getTokenTypeAt(mirror.getCursor()) ?? "");
      if (typed === "." && isCode) this.#offer();
    });
    new ResizeObserver(() => this.#mirror.refresh()).observe(this.element);
  }

  focus() {
    this.#mirror.refresh();
    this.#mirror.focus();
  }

  /** @param {string} text */
  insert(text) {
    this.#mirror.replaceSelection(text);
    this.#mirror.focus();
  }

  /** @param {string} sql comes after what is there, which is not lost */
  append(sql) {
    const mirror = this.#mirror;
    const text = mirror.getValue();
    const last = splitStatements(text).at(-1);
    if (last?.sql !== sql) {
      mirror.replaceRange(
        `${text.trim() ? "\n\n" : ""}${sql}`,
        mirror.posFromIndex(text.trimEnd().length),
        mirror.posFromIndex(text.length),
      );
      if (last && splitStatements(`${text}\nx`).at(-1)?.sql !== "x")
        mirror.replaceRange(";", mirror.posFromIndex(last.end));
    }
    mirror.execCommand("goDocEnd");
  }

  all() {
    return splitStatements(this.#mirror.getValue());
  }

  /** Those of the selection, or else the one at the cursor, or the last before it. */
  chosen() {
    const mirror = this.#mirror;
    const from = mirror.indexFromPos(mirror.getCursor("from"));
    if (mirror.somethingSelected()) {
      return splitStatements(mirror.getRange(mirror.getCursor("from"), mirror.getCursor("to"))).map(
        ({ sql, start, end }) => ({ sql, start: from + start, end: from + end }),
      );
    }
    const all = this.all();
    const statement = all.findLast(({ start }) => start <= from) ?? all[0];
    return statement ? [statement] : [];
  }

  /**
   * Underlines the word that an error names and gives its place, unless the statement has been edited since.
   * @param {Statement} statement
   * @param {{lineNumber: number, columnNumber: number}} location
   */
  markFault({ sql, start, end }, { lineNumber, columnNumber }) {
    const mirror = this.#mirror;
    const lines = sql.split("\n");
    if (mirror.getValue().slice(start, end) !== sql) return null;
    const before = [
      ...lines.slice(0, lineNumber - 1),
      [...(lines[lineNumber - 1] ?? "")].slice(0, columnNumber - 1).join(""),
    ];
    const offset = Math.min(before.join("\n").length, sql.length - 1);
    const from = mirror.posFromIndex(start + offset);
    const to = mirror.posFromIndex(start + offset + (/^[\w.]+/.exec(sql.slice(offset))?.[0].length ?? 1));
    this.#fault?.clear();
    this.#fault = mirror.markText(from, to, { className: "fault" });
    mirror.scrollIntoView(from, 40);
    return from;
  }

  #offer() {
    /** @param {CodeMirror.Editor} mirror */
    const hint = async (mirror) => {
      const to = mirror.getCursor();
      const before = mirror.getLine(to.line).slice(0, to.ch);
      const { typed, offers } = await complete(this.#names, this.chosen()[0]?.sql ?? "", before);
      const list = offers.map(({ text, note }) => ({
        text,
        render: (/** @type {HTMLElement} */ item) => item.append(h("span", {}, text), h("small", {}, note)),
      }));
      return { list, from: { line: to.line, ch: to.ch - typed.length }, to };
    };
    this.#mirror.showHint({ hint, completeSingle: false });
  }
}
