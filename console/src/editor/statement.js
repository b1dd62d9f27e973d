// A client of the statement protocol: the session that it keeps, and one statement's way through its pages.
import { fromBytes, identity, Refusal, request, sleep } from "../base/server.js";
import { parseExactly } from "./values.js";

/**
 * @import {Column, Row} from "./values.js"
 *
 * @typedef {object} Stats
 * @property {string} state
 * @property {number} elapsedTimeMillis
 * @property {number} processedRows
 * @property {number} physicalInputBytes
 *
 * @typedef {object} Fault
 * @property {string} message
 * @property {string} [errorName]
 * @property {{lineNumber: number, columnNumber: number}} [errorLocation]
 *
 * @typedef {object} Page
 * @property {string} id
 * @property {string} [nextUri]
 * @property {Column[]} [columns]
 * @property {Row[]} [data]
 * @property {Stats} stats
 * @property {Fault} [error]
 * @property {string} [updateType]
 * @property {number} [updateCount]
 */

const MOST_CHARACTERS = 200 << 20; // of a result's JSON, which a tab can still hold
const RETRIES = 8;

/** @param {string} text */
const formDecode = (text) => decodeURIComponent(text.replaceAll("+", " "));

/** @param {Map<string, string>} pairs */
const pairsHeader = (pairs) => Array.from(pairs, (pair) => pair.map(encodeURIComponent).join("=")).join(",");

export class Session {
  catalog = "";
  schema = "";
  path = "";
  transaction = "";
  /** After SET SESSION AUTHORIZATION. */
  user = "";
  /** @type {Map<string, string>} */
  properties = new Map();
  /** @type {Map<string, string>} */
  prepared = new Map();

  /** @param {string} source */
  constructor(source) {
    this.source = source;
  }

  headers() {
    return {
      "X-Trino-User": this.user || identity.user,
      "X-Trino-Original-User": this.user && identity.user,
      "X-Trino-Source": this.source,
      "X-Trino-Catalog": this.catalog,
      "X-Trino-Schema": this.schema,
      "X-Trino-Path": this.path,
      "X-Trino-Time-Zone": Intl.DateTimeFormat().resolvedOptions().timeZone,
      "X-Trino-Transaction-Id": this.transaction || "NONE",
      "X-Trino-Session": pairsHeader(this.properties),
      "X-Trino-Prepared-Statement": pairsHeader(this.prepared),
      "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME,PATH,SESSION_AUTHORIZATION",
    };
  }

  /** @param {Headers} headers of a page */
  update(headers) {
    /** @type {(pairs: Map<string, string>, pair: string) => unknown} */
    const put = (pairs, pair) => pairs.set(formDecode(pair.split("=")[0]), formDecode(pair.split("=")[1]));
    /** @type {Record<string, (value: string) => unknown>} */
    const changes = {
      "Set-Catalog": (value) => (this.catalog = value),
      "Set-Schema": (value) => (this.schema = value),
      "Set-Path": (value) => (this.path = value),
      "Set-Authorization-User": (value) => (this.user = value),
      "Reset-Authorization-User": () => (this.user = ""),
      "Started-Transaction-Id": (value) => (this.transaction = value),
      "Clear-Transaction-Id": () => (this.transaction = ""),
      "Set-Session": (value) => put(this.properties, value),
      "Clear-Session": (value) => this.properties.delete(formDecode(value)),
      "Added-Prepare": (value) => put(this.prepared, value),
      "Deallocated-Prepare": (value) => this.prepared.delete(formDecode(value)),
    };
    for (const [name, change] of Object.entries(changes)) {
      const value = headers.get(`X-Trino-${name}`);
      if (value !== null) change(fromBytes(value));
    }
  }
}

/**
 * Any request of the protocol may be repeated: a write starts only when its first page is fetched.
 * @param {Parameters<typeof request>} parameters
 */
async function insist(...parameters) {
  for (let attempt = 0; ; attempt++) {
    try {
      const response = await request(...parameters);
      return { headers: response.headers, json: await response.text() };
    } catch (error) {
      const mayPass = error instanceof Refusal ? error.status >= 502 && error.status <= 504 : attempt < 3;
      if (!mayPass || attempt === RETRIES) throw error;
      await sleep(50 * 2 ** attempt);
    }
  }
}

export class Run {
  /** @type {Column[]} */
  columns = [];
  /** @type {Row[]} */
  rows = [];
  /** @type {Page | undefined} the latest */
  page;
  /** @type {Fault | undefined} */
  error;
  isDone = false;
  /** It has more rows than it may keep, and was stopped for that. */
  isCut = false;
  #isCancelled = false;
  #next = "";
  /** Those that began it, which serve for its pages even once a token has expired. */
  #credentials = { Authorization: identity.authorization };

  /**
   * @param {Session} session
   * @param {string} sql
   * @param {number} mostRows
   * @param {() => void} onNews
   */
  constructor(session, sql, mostRows = Infinity, onNews = () => {}) {
    this.done = this.#follow(session, sql, mostRows, onNews)
      .catch((error) => {
        this.error = { message: error.message };
        this.cancel();
      })
      .then(() => {
        this.isDone = true;
        onNews();
      });
  }

  /** The pages go on until they tell the outcome, since a write may have committed already. */
  cancel() {
    const options = { method: "DELETE", headers: this.#credentials, keepalive: true };
    this.#isCancelled = true;
    if (this.#next) request(this.#next, options).catch(() => {}); // it will be abandoned
  }

  /**
   * @param {Session} session
   * @param {string} sql
   * @param {number} mostRows
   * @param {() => void} onNews
   */
  async #follow(session, sql, mostRows, onNews) {
    let reply = await insist("v1/statement", { method: "POST", body: sql, headers: session.headers() });
    for (let characters = 0; ; reply = await insist(this.#next, { headers: this.#credentials })) {
      /** @type {Page} */
      const page = parseExactly(reply.json);
      session.update(reply.headers);
      characters += page.data ? reply.json.length : 0;
      for (const row of page.data ?? []) this.rows.push(row);
      this.page = page;
      this.error = page.error;
      if (page.error?.errorName === "UNKNOWN_TRANSACTION") session.transaction = "";
      this.columns = page.columns ?? this.columns;
      this.#next = page.nextUri?.slice(page.nextUri.lastIndexOf("v1/statement/")) ?? "";
      this.isCut = this.rows.length > mostRows || (characters > MOST_CHARACTERS && this.#next !== "");
      this.rows.length = Math.min(this.rows.length, mostRows);
      if (this.isCut || this.#isCancelled) this.cancel();
      if (this.isCut || !this.#next) return;
      onNews();
    }
  }
}
