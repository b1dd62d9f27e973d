// The values of a result: reading them without loss, and their text and order.

/**
 * @typedef {null | boolean | number | string | unknown[] | Record<string, unknown>} Value
 * @typedef {Value[]} Row
 * @typedef {{fieldName?: {name: string}, typeSignature: Signature}} Field
 * @typedef {{rawType: string, arguments: {value: unknown}[]}} Signature
 * @typedef {{name: string, type: string, typeSignature: Signature}} Column
 */

/**
 * JSON.parse(), but an integer that a double might round becomes a string, as decimals are.
 * @param {string} json
 */
export function parseExactly(json) {
  if (!/[[,:]-?\d{16}/.test(json)) return JSON.parse(json);
  let isInString = false;
  return JSON.parse(
    json.replace(/\\.|"|(?<=[[,:])-?\d{16,}(?=[,\]}])/g, (token) => {
      if (token === '"') isInString = !isInString;
      return isInString || /^["\\]/.test(token) ? token : `"${token}"`;
    }),
  );
}

/** @param {Signature} type */
export const isNumeric = ({ rawType }) => /^(tinyint|smallint|integer|bigint|real|double|decimal)$/.test(rawType);

/** @param {Signature} type */
export const isDated = ({ rawType }) => /^(date|timestamp)/.test(rawType);

/**
 * An array's, a map's or a row's parts, each with its name if it has one; or null for any other value.
 * @param {Value} value
 * @param {Signature} type
 * @returns {{name?: string, value: Value, type: Signature}[] | null}
 */
function partsOf(value, { rawType, arguments: inner }) {
  if (value === null || typeof value !== "object") return null;
  return Object.entries(value).map(([key, part], i) => {
    const field = /** @type {Field} */ (rawType === "row" ? inner[i].value : { typeSignature: inner.at(-1)?.value });
    const name = rawType === "map" ? key : field.fieldName?.name;
    return { name, value: /** @type {Value} */ (part), type: field.typeSignature };
  });
}

/**
 * @param {Value} value
 * @param {Signature} type
 * @returns {string}
 */
export function textOf(value, type) {
  if (value === null) return "NULL";
  if (type.rawType === "varbinary") {
    return Array.from(atob(String(value)), (byte) => byte.charCodeAt(0).toString(16).padStart(2, "0")).join(" ");
  }
  const parts = partsOf(value, type)?.map(
    ({ name, ...part }) => (name === undefined ? "" : `${name}=`) + textOf(part.value, part.type),
  );
  if (parts) return type.rawType === "array" ? `[${parts.join(", ")}]` : `{${parts.join(", ")}}`;
  return Object.is(value, -0) ? "-0" : String(value);
}

/**
 * Numbers keep all their digits, and a row with names is an object.
 * @param {Value} value
 * @param {Signature} type
 * @returns {string}
 */
export function jsonOf(value, type) {
  const parts = partsOf(value, type);
  if (!parts) return typeof value === "string" && isNumeric(type) && /\d$/.test(value) ? value : JSON.stringify(value);
  const texts = parts.map((part) => jsonOf(part.value, part.type));
  return type.rawType !== "array" && parts.every(({ name }) => name !== undefined)
    ? `{${texts.map((text, i) => `${JSON.stringify(parts[i].name)}:${text}`).join(",")}}`
    : `[${texts.join(",")}]`;
}

/**
 * Milliseconds since 1970, as if the date or timestamp were in UTC.
 * @param {Value} value
 */
export function wallClockOf(value) {
  const [day, time = "00:00:00"] = String(value).split(" ");
  return Date.parse(`${day}T${time}Z`);
}

/**
 * What `<` puts in the value's order. A column's decimals all have one scale, so their digits alone will do.
 * @param {Value} value not null
 * @param {Signature} type
 */
function sortKey(value, type) {
  if (!isNumeric(type)) return textOf(value, type);
  if (typeof value === "string" && /\d$/.test(value)) return BigInt(value.replace(".", ""));
  return value === "NaN" ? Infinity : Number(value);
}

/**
 * Whether sorted() knows the type's order.
 * @param {Signature} type
 */
export const isSortable = ({ rawType }) => !/^(array|map|row|interval|ipaddress)|with time zone$/i.test(rawType);

/**
 * Nulls come last.
 * @param {Row[]} rows
 * @param {number} column
 * @param {Signature} type
 * @param {number} direction 1 or -1
 */
export function sorted(rows, column, type, direction) {
  return rows
    .filter((row) => row[column] !== null)
    .map((row) => ({ row, key: sortKey(row[column], type) }))
    .sort((a, b) => (a.key < b.key ? -direction : a.key > b.key ? direction : 0))
    .map(({ row }) => row)
    .concat(rows.filter((row) => row[column] === null));
}
