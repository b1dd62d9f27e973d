// What may stand at the cursor.
import { KEYWORDS, NAME, partsOf, qualified } from "../base/sql.js";

/** @import {Entry, Names} from "./names.js" */

const MOST_OFFERED = 100;
const MOST_TABLES = 20;
const QUALIFIER = new RegExp(String.raw`((?:${NAME}\.){0,3})(\w*)$`);
const TABLE = new RegExp(
  String.raw`\b(?:from|join|into|update)\s+(${NAME}(?:\.${NAME}){0,2})(?=\s+(?:as\s+)?(${NAME})|)`,
  "gi",
);

/**
 * @param {Names} names
 * @param {string} statement
 * @param {string} before its line, up to the cursor
 * @returns {Promise<{typed: string, offers: {text: string, note: string}[]}>}
 */
export async function complete(names, statement, before) {
  const [, qualifier, typed] = QUALIFIER.exec(before.slice(-500)) ?? ["", "", ""];
  const parts = partsOf(qualifier);
  const here = [names.session.catalog, names.session.schema].filter(Boolean);
  const tables = [...statement.matchAll(TABLE)].slice(0, MOST_TABLES).flatMap(([, name, alias = ""]) => {
    const path = [...here.slice(0, 3 - partsOf(name).length), ...partsOf(name)];
    return path.length === 3 ? [{ path, aliases: [path[2], ...partsOf(alias)] }] : [];
  });
  /**
   * What the catalog does not list is not asked for, so a half-typed name causes no failed query.
   * @param {string[]} path
   * @returns {Promise<Entry[]>}
   */
  const below = async (path) => {
    const isListed = path.length === 0 || (await below(path.slice(0, -1))).some(({ name }) => name === path.at(-1));
    return isListed && path.length <= 3 ? names.below(path).catch(() => []) : [];
  };
  const paths = [
    ...tables
      .filter(({ aliases }) => parts.length === 0 || (parts.length === 1 && aliases.includes(parts[0])))
      .map(({ path }) => path),
    ...[here, here.slice(0, 1), []].map((start) => [...start, ...parts]),
  ];
  const lists = await Promise.all(
    paths.map(async (path) =>
      (await below(path)).map(({ name, type }) => ({
        name,
        text: qualified([name]),
        note: type ?? ["catalog", "schema", "table"][path.length],
      })),
    ),
  );
  if (parts.length === 0) {
    const functions = await names.functions().catch(() => []);
    lists.push(
      KEYWORDS.map((name) => ({ name, text: name.toUpperCase(), note: "" })),
      functions.map(({ name }) => ({ name, text: name, note: "function" })),
    );
  }
  const matches = lists.flat().filter(({ name }) => name.toLowerCase().startsWith(typed.toLowerCase()));
  const seen = new Set();
  return { typed, offers: matches.filter(({ text }) => !seen.has(text) && seen.add(text)).slice(0, MOST_OFFERED) };
}
