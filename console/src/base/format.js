// Counts, sizes and times for people, and back from the server's text.

const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];
/** @type {Record<string, number>} */
const MILLIS = { ns: 1e-6, us: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 36e5, d: 864e5 };

const whole = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** @param {number} number */
export const exactCount = (number) => whole.format(number);

/** @param {number} number */
export const shortCount = (number) => compact.format(number);

/**
 * @param {number} number
 * @param {string} noun
 */
export const counted = (number, noun) => `${exactCount(number)} ${noun}${number === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), SIZE_UNITS.length - 1);
  return `${rounded.format(bytes / 1024 ** power)} ${SIZE_UNITS[power]}`;
}

/** @param {number} millis */
export function duration(millis) {
  if (millis > 0 && millis < 1) return `${Math.round(millis * 1000)} µs`;
  if (millis < 999.5) return `${rounded.format(millis)} ms`;
  if (millis < 59950) return `${rounded.format(millis / 1000)} s`;
  const [large, small] = millis < MILLIS.h ? "ms" : millis < MILLIS.d ? "hm" : "dh";
  const smalls = Math.round(millis / MILLIS[small]);
  const each = MILLIS[large] / MILLIS[small];
  return `${Math.floor(smalls / each)}${large} ${smalls % each}${small}`;
}

/** @param {string} text such as "1.50kB" */
export const parseSize = (text) => parseFloat(text) * 1024 ** SIZE_UNITS.indexOf(text.replace(/^[\d.]+/, ""));

/** @param {string} text such as "12.30ms" */
export const parseDuration = (text) => parseFloat(text) * MILLIS[text.replace(/^[\d.]+/, "")];

const timeOfDay = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const dayAndTime = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} millis since 1970; its day is left out if that is today */
export function moment(millis) {
  const isToday = new Date(millis).toDateString() === new Date().toDateString();
  return (isToday ? timeOfDay : dayAndTime).format(millis);
}
