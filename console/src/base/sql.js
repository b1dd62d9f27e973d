// What the console knows of SQL's text: its words, its names and where its statements end.
import { h } from "./dom.js";

const RESERVED = `alter and as between by case cast constraint create cross cube current_catalog current_date
  current_path current_role current_schema current_time current_timestamp current_user deallocate delete describe
  distinct drop else end escape except execute exists extract false for from full group grouping having in inner insert
  intersect into is join json_array json_exists json_object json_query json_table json_value left like listagg localtime
  localtimestamp natural normalize not null on or order outer prepare recursive right rollup select skip table then
  trim true uescape union unnest using values when where with`.split(/\s+/);

export const KEYWORDS = RESERVED.concat(
  `add all analyze any asc at call catalogs column columns commit copy desc
  explain fetch filter first following functions if interval last lateral limit match_recognize matched merge nulls
  offset only ordinality over partition preceding range rename replace reset rollback rows schema schemas session set
  sets show start stats tables tablesample ties to transaction truncate try_cast unbounded update use view window
  zone`.split(/\s+/),
);

const TYPES = `array bigint boolean char date decimal double int integer json map real row smallint time timestamp
  tinyint uuid varbinary varchar`.split(/\s+/);

/** @param {string[]} words */
const setOf = (words) => Object.fromEntries(words.map((word) => [word, true]));

/** @param {CodeMirror.StringStream} stream after a double quote */
function quotedName(stream) {
  stream.match(/^[^"]*"?/);
  return "variable-2";
}

/** For CodeMirror. */
export const MODE = {
  name: "sql",
  keywords: setOf(KEYWORDS),
  builtin: setOf(TYPES),
  atoms: setOf(["true", "false", "null"]),
  support: { decimallessFloat: true },
  dateSQL: {},
  backslashStringEscapes: false,
  hooks: { '"': quotedName },
};

/** @param {string} sql */
export function highlighted(sql) {
  const MOST_COLOURED = 50000;
  const element = h("pre", { class: "sql", tabindex: 0 });
  CodeMirror.runMode(sql.slice(0, MOST_COLOURED), MODE, (text, style) => {
    element.append(style ? h("span", `cm-${style}`, text) : text);
  });
  element.append(sql.slice(MOST_COLOURED));
  return element;
}

/** @param {string[]} parts of a name, each of which is quoted if it must be */
export const qualified = (parts) =>
  parts
    .map((part) =>
      /^[a-z_][a-z0-9_]*$/.test(part) && !RESERVED.includes(part) ? part : `"${part.replaceAll('"', '""')}"`,
    )
    .join(".");

/** A pattern for one part of a name. */
export const NAME = String.raw`(?:\w+|(?:"[^"]*")+)`;

/** @param {string} name as SQL spells it */
export const partsOf = (name) =>
  (name.match(new RegExp(NAME, "g")) ?? []).map((part) =>
    (part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part).toLowerCase(),
  );

/** @typedef {{sql: string, start: number, end: number}} Statement without its semicolon, or comments around it */

/** @param {string} script */
export function splitStatements(script) {
  /** @type {Statement[]} */
  const statements = [];
  let start = -1;
  let end = 0;
  const finish = () => {
    if (start >= 0) statements.push({ sql: script.slice(start, end), start, end });
    start = -1;
  };
  for (const token of script.matchAll(/(--.*|\/\*[^]*?\*\/)|\/\*[^]*|'[^']*'?|"[^"]*"?|\w+|\S/g)) {
    if (token[0] === ";") {
      finish();
    } else if (!token[1]) {
      start = start < 0 ? token.index : start;
      end = token.index + token[0].length;
    }
  }
  finish();
  return statements;
}
