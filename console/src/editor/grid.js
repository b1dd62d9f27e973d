// A result's rows. Only the cells in view exist as elements, so its speed does not depend on their number.
import { h, onClickOf, patch } from "../base/dom.js";
import { exactCount } from "../base/format.js";
import { ask } from "../base/widgets.js";
import { isNumeric, isSortable, sorted, textOf } from "./values.js";

/** @import {Column, Row} from "./values.js" */

const ROW_PX = 28;
const HEAD_PX = 46;
const CHARACTER_PX = 7.6;
const PADDING_PX = 26;
const WIDEST_PX = 440;
const TALLEST_PX = 8e6; // browsers cut taller elements short, so beyond it the scroll bar is scaled
const MOST_SHOWN_CHARACTERS = 300;
const MEASURED_ROWS = 200;

export class Grid {
  #columns;
  #arrived;
  /** In the order shown. */
  rows;
  #order = { column: -1, direction: 0 };
  #cursor = { row: 0, column: 0 };
  /** @type {number[]} */
  #widths = [];
  #view = h("div", "view");
  #extent = h("div", "extent", this.#view);
  element = h("div", { class: "grid", role: "grid", "aria-label": "Result", tabindex: 0 }, this.#extent);
  #scrolled = { left: 0, top: 0 };

  /**
   * @param {Column[]} columns
   * @param {Row[]} rows which may still grow
   */
  constructor(columns, rows) {
    this.#columns = columns;
    this.#arrived = this.rows = rows;
    this.element.addEventListener("scroll", () => {
      this.#scrolled = { left: this.element.scrollLeft, top: this.element.scrollTop };
      this.#draw();
    });
    new ResizeObserver(() => {
      this.element.scrollTo(this.#scrolled); // which is lost while another page is shown
      this.#draw();
    }).observe(this.element);
    this.element.addEventListener("keydown", (event) => this.#heedKey(event));
    this.element.addEventListener("dblclick", ({ target }) => {
      if (target instanceof Element && target.closest("[data-cell]")) this.#showWhole();
    });
    onClickOf(this.element, "data-sort", (column) => this.#sort(Number(column)));
    onClickOf(this.element, "data-cell", (cell) => this.#select(...cell.split(" ").map(Number)));
  }

  /** @param {boolean} isComplete until then, rows that come after a sort are not shown */
  update(isComplete) {
    const sample = [...this.#arrived.slice(0, MEASURED_ROWS), ...this.#arrived.slice(-MEASURED_ROWS)];
    if (isComplete && this.rows.length !== this.#arrived.length) this.#applyOrder();
    this.#widths = this.#columns.map(({ name, type, typeSignature }, i) => {
      const lengths = sample.map((row) => textOf(row[i], typeSignature).length);
      const length = Math.max(name.length + 2, Math.min(type.length, 24) * 0.85, ...lengths);
      return Math.max(this.#widths[i] ?? 0, Math.min(Math.ceil(length * CHARACTER_PX) + PADDING_PX, WIDEST_PX));
    });
    this.#draw();
  }

  /** The left edge of each column, and then the right edge of the last. The rows' numbers come before. */
  #edges() {
    let edge = Math.ceil(exactCount(this.rows.length).length * CHARACTER_PX) + PADDING_PX;
    return [edge, ...this.#widths.map((width) => (edge += width))];
  }

  /** How far the rows move for each pixel that is scrolled. */
  #gearing() {
    const whole = HEAD_PX + this.rows.length * ROW_PX;
    const { clientHeight } = this.element;
    return whole > TALLEST_PX ? (whole - clientHeight) / (TALLEST_PX - clientHeight) : 1;
  }

  #draw() {
    const { element, rows } = this;
    const edges = this.#edges();
    const whole = Math.min(HEAD_PX + rows.length * ROW_PX, TALLEST_PX);
    this.#extent.style.cssText = `width: ${edges.at(-1)}px; height: ${whole}px`;
    const { clientWidth, clientHeight, scrollLeft } = element;
    const top = element.scrollTop * this.#gearing();
    this.#view.style.height = `${Math.min(clientHeight, whole)}px`;
    const shown = this.#widths.flatMap((_, i) =>
      edges[i + 1] > scrollLeft && edges[i] < scrollLeft + clientWidth ? [i] : [],
    );
    /** @type {(column: number, kind: string) => import("../base/dom.js").Attributes} */
    const placed = (column, kind) => ({
      class: `${kind} ${isNumeric(this.#columns[column].typeSignature) ? "number" : ""}`,
      style: `left: ${edges[column]}px; width: ${this.#widths[column]}px`,
      "aria-colindex": column + 1,
    });
    /** @param {string} text */
    const margin = (text) => h("div", { class: "margin", style: `width: ${edges[0]}px`, "aria-hidden": "true" }, text);
    const first = Math.floor(top / ROW_PX);
    const lines = rows
      .slice(first, first + Math.ceil(clientHeight / ROW_PX))
      .map((row, i) =>
        h(
          "div",
          { role: "row", "aria-rowindex": first + i + 2, style: `top: ${HEAD_PX + (first + i) * ROW_PX - top}px` },
          margin(exactCount(first + i + 1)),
          ...shown.map((column) => this.#cell(row, first + i, column, placed)),
        ),
      );
    element.setAttribute("aria-rowcount", String(rows.length + 1));
    element.setAttribute("aria-colcount", String(this.#columns.length));
    patch(
      this.#view,
      h(
        "div",
        { class: "head", role: "row", "aria-rowindex": 1 },
        margin(""),
        ...shown.map((column) => {
          const { name, type, typeSignature } = this.#columns[column];
          const direction = this.#order.column === column ? this.#order.direction : 0;
          return h(
            "div",
            {
              ...placed(column, "cell"),
              role: "columnheader",
              title: `${name} ${type}`,
              "data-sort": isSortable(typeSignature) && column,
              "aria-sort": ["descending", "", "ascending"][direction + 1],
            },
            h("b", {}, name),
            h("small", {}, type),
          );
        }),
      ),
      ...lines,
    );
  }

  /**
   * @param {Row} row
   * @param {number} place
   * @param {number} column
   * @param {(column: number, kind: string) => import("../base/dom.js").Attributes} placed
   */
  #cell(row, place, column, placed) {
    const isCurrent = place === this.#cursor.row && column === this.#cursor.column;
    const text = textOf(row[column], this.#columns[column].typeSignature).slice(0, MOST_SHOWN_CHARACTERS);
    return h(
      "div",
      {
        ...placed(column, row[column] === null ? "cell null" : "cell"),
        role: "gridcell",
        id: isCurrent && "current-cell",
        "aria-selected": isCurrent && "true",
        "data-cell": `${place} ${column}`,
      },
      text.replace(/\r\n?|\n/g, "↵"),
    );
  }

  /** @param {number} column */
  #sort(column) {
    const before = this.#order.column === column ? this.#order.direction : 0;
    if (!isSortable(this.#columns[column].typeSignature)) return;
    this.#order = { column, direction: before === 0 ? 1 : before === 1 ? -1 : 0 };
    this.#applyOrder();
    this.#draw();
  }

  #applyOrder() {
    const { column, direction } = this.#order;
    this.rows = direction
      ? sorted(this.#arrived, column, this.#columns[column].typeSignature, direction)
      : this.#arrived;
  }

  #select(row = 0, column = 0) {
    row = Math.max(Math.min(row, this.rows.length - 1), 0);
    column = Math.max(Math.min(column, this.#columns.length - 1), 0);
    this.#cursor = { row, column };
    const { element } = this;
    const edges = this.#edges();
    const gearing = this.#gearing();
    const least = Math.ceil((HEAD_PX + (row + 1) * ROW_PX - element.clientHeight) / gearing);
    element.scrollTop = Math.min(Math.max(element.scrollTop, least), Math.floor((row * ROW_PX) / gearing));
    element.scrollLeft = Math.min(
      Math.max(element.scrollLeft, edges[column + 1] - element.clientWidth),
      edges[column] - edges[0],
    );
    element.setAttribute("aria-activedescendant", "current-cell");
    this.#draw();
  }

  /** @param {KeyboardEvent} event */
  #heedKey(event) {
    const { row, column } = this.#cursor;
    const isFar = event.ctrlKey || event.metaKey;
    const step = isFar ? Infinity : 1;
    const page = Math.max(Math.floor((this.element.clientHeight - HEAD_PX) / ROW_PX), 1);
    /** @type {Record<string, number[] | undefined>} */
    const moves = {
      ArrowUp: [row - step, column],
      ArrowDown: [row + step, column],
      ArrowLeft: [row, column - step],
      ArrowRight: [row, column + step],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: [isFar ? 0 : row, 0],
      End: [isFar ? Infinity : row, Infinity],
    };
    const move = moves[event.key];
    if (move) this.#select(...move);
    else if (event.key === "Enter" && !isFar) this.#showWhole();
    else if (event.key === "s" && !isFar) this.#sort(column);
    else return;
    event.preventDefault();
  }

  #current() {
    const value = this.rows[this.#cursor.row]?.[this.#cursor.column];
    const column = this.#columns[this.#cursor.column];
    return value === undefined ? null : { column, text: textOf(value, column.typeSignature) };
  }

  #showWhole() {
    const cell = this.#current();
    if (cell) ask(cell.column.name, null, h("p", "muted", cell.column.type), h("pre", "whole", cell.text));
  }

  /** @param {ClipboardEvent} event */
  copy(event) {
    const cell = this.#current();
    if (!cell || document.activeElement !== this.element) return;
    event.clipboardData?.setData("text/plain", cell.text);
    event.preventDefault();
  }
}
