// The names of catalogs, schemas, tables, columns and functions, each list fetched once and only when it is needed.
import { qualified } from "../base/sql.js";
import { Run, Session } from "./statement.js";

/** @typedef {{name: string, type?: string}} Entry */

/** Of the statements that fetch them, which the list of queries hides. */
export const NAMES_SOURCE = "stretto-console-catalog";

export class Names {
  /** @type {Map<string, Promise<Entry[]>>} by statement */
  #lists = new Map();

  /** @param {Session} session whose user they are listed for */
  constructor(session) {
    this.session = session;
  }

  /** @param {string[]} path from none of its parts for the catalogs, to all three for a table's columns */
  below(path) {
    const start = ["SHOW CATALOGS", "SHOW SCHEMAS FROM", "SHOW TABLES FROM", "SHOW COLUMNS FROM"][path.length];
    return this.#list(`${start} ${qualified(path)}`.trim());
  }

  functions() {
    return this.#list("SHOW FUNCTIONS");
  }

  forget() {
    this.#lists.clear();
  }

  /** @param {string} sql */
  #list(sql) {
    const list = this.#lists.get(sql) ?? this.#fetch(sql);
    this.#lists.set(sql, list);
    return list;
  }

  /**
   * @param {string} sql
   * @returns {Promise<Entry[]>}
   */
  async #fetch(sql) {
    const run = new Run(Object.assign(new Session(NAMES_SOURCE), { user: this.session.user }), sql);
    await run.done;
    if (!run.error)
      return run.rows.map(([name, type]) => ({ name: String(name), type: type ? String(type) : undefined }));
    this.#lists.delete(sql);
    throw new Error(run.error.message.replace(/^line \d+:\d+: /, ""));
  }
}
