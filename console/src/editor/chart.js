// A quick chart of a result: numeric columns over any other.
import { fill, h } from "../base/dom.js";
import { exactCount, shortCount } from "../base/format.js";
import { PlotView, ticks, timeStep, wholeStep } from "../base/plot.js";
import { blank, choice, segments } from "../base/widgets.js";
import { isDated, isNumeric, textOf, wallClockOf } from "./values.js";

/**
 * @import {Axis, Plot} from "../base/plot.js"
 * @import {Column, Row} from "./values.js"
 */

const KINDS = /** @type {const} */ ({ Bars: "bar", Line: "line", Points: "points" });
const MOST_BARS = 200;
const MOST_POINTS = 10000;
const DAY_MILLIS = 864e5;
const MONTH_MILLIS = 30.437 * DAY_MILLIS;

/** @param {number} value */
const numberText = (value) => {
  const isRound = Math.abs(value) >= 1e4 && Math.abs(value) < 1e15 && Number(value.toPrecision(3)) === value;
  return isRound ? shortCount(value) : String(Number(value.toPrecision(8)));
};

/** @param {number} millis */
function dateText(millis) {
  const [day, time] = new Date(millis).toISOString().split("T");
  return time === "00:00:00.000Z" ? day : time.replace(/(\.000)?Z/, "");
}

/**
 * Long periods are marked where months and years begin.
 * @param {number} finest step, in milliseconds
 * @returns {Axis}
 */
function calendar(finest) {
  /** @param {number} least */
  const months = (least) => [1, 2, 3, 6].find((count) => count >= least) ?? 12 * wholeStep(least / 12);
  return {
    text: dateText,
    step: (least) =>
      least > 20 * DAY_MILLIS ? months(least / MONTH_MILLIS) * MONTH_MILLIS : timeStep(Math.max(least, finest)),
    ticks: (low, high, step) =>
      step < MONTH_MILLIS
        ? ticks(low, high, step)
        : ticks(low / MONTH_MILLIS - 1, high / MONTH_MILLIS + 1, Math.round(step / MONTH_MILLIS))
            .map((month) => Date.UTC(1970, month))
            .filter((millis) => millis >= low && millis <= high),
  };
}

/**
 * @param {Column[]} columns
 * @param {Row[]} allRows
 * @param {{kind: keyof typeof KINDS, x: number, ys: number[]}} settings
 * @returns {Plot}
 */
function plotOf(columns, allRows, { kind, x, ys }) {
  const type = columns[x].typeSignature;
  const isScaled = kind !== "Bars" && (isNumeric(type) || isDated(type));
  /** @param {Row} row */
  const position = (row) => (row[x] === null ? NaN : isDated(type) ? wallClockOf(row[x]) : Number(row[x]));
  let rows = allRows.slice(0, kind === "Bars" ? MOST_BARS : MOST_POINTS);
  if (isScaled) rows = rows.filter((row) => Number.isFinite(position(row))).sort((a, b) => position(a) - position(b));
  /** @param {number} i */
  const label = (i) => (rows[i] ? textOf(rows[i][x], type) : "");
  /** @type {Axis} */
  const categories = { text: label, step: wholeStep, range: [-0.5, Math.max(rows.length, 1) - 0.5] };
  /** @type {Axis} */
  const scale = isDated(type) ? calendar(type.rawType === "date" ? DAY_MILLIS : 1) : { text: numberText };
  return {
    kind: KINDS[kind],
    xs: rows.map((row, i) => (isScaled ? position(row) : i)),
    label,
    x: isScaled ? scale : categories,
    y: { text: numberText, range: kind === "Bars" ? [0, 0] : undefined },
    series: ys.map((y) => ({
      name: columns[y].name,
      values: rows.map((row) => (row[y] === null ? NaN : Number(row[y]))),
      text: (i) => textOf(rows[i][y], columns[y].typeSignature),
    })),
  };
}

/**
 * @param {Column[]} columns
 * @param {Row[]} rows
 */
export function chart(columns, rows) {
  const numeric = columns.flatMap(({ typeSignature }, i) => (isNumeric(typeSignature) ? [i] : []));
  if (numeric.length === 0) return blank("Nothing to chart", "The result needs a column of numbers.");
  const x = Math.max(
    columns.findIndex((_, i) => !numeric.includes(i)),
    0,
  );
  const type = columns[x].typeSignature;
  /** @type {Parameters<typeof plotOf>[2]} */
  const settings = {
    kind: isDated(type) || (isNumeric(type) && rows.length > 30) ? "Line" : "Bars",
    x,
    ys: numeric.slice(-1),
  };
  const view = new PlotView("Chart of the result");
  const note = h("span", "muted");
  const boxes = numeric.map((y) => {
    const box = h("input", { type: "checkbox", checked: settings.ys.includes(y) });
    box.addEventListener("change", () => change({ ys: numeric.filter((_, i) => boxes[i].checked) }));
    return box;
  });
  /** @param {Partial<typeof settings>} news */
  function change(news) {
    const plot = plotOf(columns, rows, Object.assign(settings, news));
    const drawn = plot.xs.length;
    boxes.forEach((box, i) => (box.className = `series-${settings.ys.indexOf(numeric[i]) % 6}`));
    fill(note, drawn < rows.length && `${exactCount(drawn)} of ${exactCount(rows.length)} rows are drawn`);
    view.show(plot);
  }
  change({});
  return h(
    "div",
    "chart",
    h(
      "div",
      "controls",
      segments("Kind of chart", /** @type {const} */ (["Bars", "Line", "Points"]), settings.kind, (kind) =>
        change({ kind }),
      ),
      ...boxes.map((box, i) => h("label", {}, box, columns[numeric[i]].name)),
      h(
        "label",
        "muted",
        "by",
        choice(
          "Horizontal axis",
          columns.map(({ name }) => name),
          x,
          (i) => change({ x: i }),
        ),
      ),
      note,
    ),
    view.element,
  );
}
