// A result as a file.
import { h } from "../base/dom.js";
import { isNumeric, jsonOf, textOf } from "./values.js";

/** @import {Column, Row} from "./values.js" */

/**
 * A spreadsheet takes a cell that begins with one of these signs for a formula, even within quotes. It may also
 * split lines at semicolons or tabs, whatever the quotes, so such a sign is made harmless after those too.
 * @param {string} text
 */
const inert = (text) => text.replace(/(?<=^|[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])|^(?=[\t\r])/g, "'");

/** @param {string} text */
const csvText = (text) => (/^$|[",;\s]/.test(text) ? `"${inert(text).replaceAll('"', '""')}"` : inert(text));

/** @type {Record<"csv" | "jsonl", (columns: Column[]) => {head: string, line: (row: Row) => string}>} */
const FORMATS = {
  csv(columns) {
    const numeric = columns.map(({ typeSignature }) => isNumeric(typeSignature));
    /** @type {(value: Row[0], i: number) => string} */
    const cell = (value, i) => {
      const text = value === null ? "" : textOf(value, columns[i].typeSignature);
      return value === null || (numeric[i] && /\d$/.test(text)) ? text : csvText(text);
    };
    return {
      head: `\uFEFF${columns.map(({ name }) => csvText(name)).join(",")}\r\n`, // the mark tells Excel that it is UTF-8
      line: (row) => `${row.map(cell).join(",")}\r\n`,
    };
  },
  jsonl(columns) {
    const taken = new Set();
    const keys = columns.map(({ name }) => {
      let key = name;
      for (let copy = 2; taken.has(key); copy++) key = `${name}_${copy}`;
      taken.add(key);
      return JSON.stringify(key);
    });
    return {
      head: "",
      line: (row) => `{${row.map((value, i) => `${keys[i]}:${jsonOf(value, columns[i].typeSignature)}`).join(",")}}\n`,
    };
  },
};

/**
 * @param {keyof typeof FORMATS} format
 * @param {string} name
 * @param {Column[]} columns
 * @param {Row[]} rows
 */
export function download(format, name, columns, rows) {
  const BATCH_ROWS = 10000;
  const { head, line } = FORMATS[format](columns);
  const parts = [head];
  for (let i = 0; i < rows.length; i += BATCH_ROWS)
    parts.push(
      rows
        .slice(i, i + BATCH_ROWS)
        .map(line)
        .join(""),
    );
  const url = URL.createObjectURL(new Blob(parts, { type: "application/octet-stream" }));
  h("a", { href: url, download: `${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60000);
}
