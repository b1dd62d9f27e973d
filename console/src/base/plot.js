// A chart of bars, lines or points, which follows its element's size and tells the values under the pointer.
import { fill, h, svg } from "./dom.js";

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {number[]} values NaN where there is none
 * @property {(index: number) => string} text
 *
 * @typedef {object} Axis
 * @property {(value: number) => string} text
 * @property {(least: number) => number} [step] a round step of at least this size
 * @property {typeof ticks} [ticks] for a horizontal axis whose round values are not evenly spaced
 * @property {[number, number]} [range] which it must span
 *
 * @typedef {object} Plot
 * @property {"bar" | "line" | "area" | "points"} kind
 * @property {number[]} xs for bars, their positions from 0
 * @property {(index: number) => string} label of a point
 * @property {Series[]} series
 * @property {Axis} x
 * @property {Axis} y
 *
 * @typedef {(value: number) => number} Scale
 */

const MARGIN = { top: 10, right: 18, bottom: 26, left: 58 };
const CHARACTER_PX = 7.2;

/** @param {number} least */
export function decimalStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
}

/** @param {number} least */
export const wholeStep = (least) => decimalStep(Math.max(least, 1));

/** @param {number} least in milliseconds */
export function timeStep(least) {
  const DAY = 864e5;
  const SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10800, 21600, 43200];
  if (least <= 500) return decimalStep(least);
  return 1000 * (SECONDS.find((step) => step * 1000 >= least) ?? 0) || DAY * wholeStep(least / DAY);
}

/**
 * The multiples of `step` from `low` to `high`.
 * @param {number} low
 * @param {number} high
 * @param {number} step
 */
export function ticks(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: Math.min(count, 200) }, (_, i) => Number(((first + i) * step).toPrecision(15)));
}

/** @param {number[]} values */
function extent(values) {
  const known = values.filter(Number.isFinite);
  const low = known.reduce((a, b) => Math.min(a, b), Infinity);
  const high = known.reduce((a, b) => Math.max(a, b), -Infinity);
  return known.length === 0 ? [0, 1] : low < high ? [low, high] : [low, low + Math.max(1, Math.abs(low) / 100)];
}

/**
 * @param {Plot} plot
 * @param {Series} series
 * @param {number} place among the series
 * @param {Scale} x
 * @param {Scale} y
 */
function marks({ kind, xs, series: all }, { values }, place, x, y) {
  const points = values.flatMap((value, i) =>
    Number.isFinite(value) ? [{ left: x(xs[i]), top: y(value), follows: Number.isFinite(values[i - 1]) }] : [],
  );
  if (kind === "bar") {
    const width = Math.min(((x(1) - x(0)) * 0.8) / all.length, 64);
    return points.map(({ left, top }) =>
      svg("rect", {
        x: left + (place - all.length / 2) * width,
        y: Math.min(top, y(0)),
        rx: 2,
        width: Math.max(width - 1, 0.5),
        height: Math.abs(top - y(0)),
      }),
    );
  }
  const d = points.map(({ left, top, follows }) => `${follows && kind !== "points" ? "L" : "M"}${left},${top}h0`);
  const under = points.length > 0 && `M${points[0].left},${y(0)}${d.join("").replaceAll("M", "L")}V${y(0)}`;
  return [
    kind === "area" && under && svg("path", { class: "area", d: under }),
    svg("path", { class: kind === "points" ? "points" : "line", d: d.join("") }),
  ];
}

/**
 * How many characters the bars' names get when they must be slanted, or 0 if they fit side by side.
 * @param {Plot} plot
 * @param {number} width
 */
function slantOf({ kind, xs, x }, width) {
  const longest = kind === "bar" ? Math.max(0, ...xs.map((value) => x.text(value).length)) : 0;
  return (longest + 1) * CHARACTER_PX * xs.length > width ? Math.min(longest, 14) : 0;
}

export class PlotView {
  /** @type {Plot | undefined} */
  #plot;
  /** @type {Scale} */
  #x = (value) => value;
  #canvas;
  #rule = h("div", { class: "rule", hidden: true });
  #tip = h("div", { class: "tip", hidden: true });

  /** @param {string} label */
  constructor(label) {
    this.#canvas = svg("svg", { role: "img", "aria-label": label });
    this.element = h("div", "plot", this.#canvas, this.#rule, this.#tip);
    new ResizeObserver(() => this.#draw()).observe(this.element);
    this.element.addEventListener("pointermove", (event) => this.#point(event));
    this.element.addEventListener("pointerleave", () => (this.#tip.hidden = this.#rule.hidden = true));
  }

  /** @param {Plot} plot */
  show(plot) {
    this.#plot = plot;
    this.#draw();
  }

  #draw() {
    const plot = this.#plot;
    const { clientWidth: width, clientHeight: height } = this.element;
    const right = width - MARGIN.right;
    if (!plot || right <= MARGIN.left || height < 100) return;
    const slant = slantOf(plot, right - MARGIN.left);
    const bottom = height - MARGIN.bottom - slant * 4;
    const [left, last] = plot.x.range ?? extent(plot.xs);
    const [least, most] = extent([...(plot.y.range ?? []), ...plot.series.flatMap(({ values }) => values)]);
    const xStep = (plot.x.step ?? decimalStep)(
      ((last - left) * (slant ? 16 : plot.kind === "bar" ? 8 : 100)) / (right - MARGIN.left),
    );
    const yStep = (plot.y.step ?? decimalStep)((most - least) / Math.max(2, (bottom - MARGIN.top) / 40));
    const low = Math.floor(least / yStep) * yStep;
    const high = Math.ceil(most / yStep) * yStep;
    /** @type {Scale} */
    const x = (value) => MARGIN.left + ((value - left) / (last - left)) * (right - MARGIN.left);
    /** @type {Scale} */
    const y = (value) => bottom - ((value - low) / (high - low)) * (bottom - MARGIN.top);
    const room = slant || Math.floor((x(left + xStep) - x(left)) / CHARACTER_PX);
    /** @param {string} text */
    const cut = (text) => (text.length > room ? `${text.slice(0, room - 1)}…` : text);
    this.#x = x;
    this.#rule.style.bottom = `${height - bottom}px`;
    fill(
      this.#canvas,
      ...ticks(low, high, yStep).flatMap((value) => [
        svg("line", { x1: MARGIN.left, x2: right, y1: y(value), y2: y(value) }),
        svg("text", { x: MARGIN.left - 8, y: y(value) + 4, "text-anchor": "end" }, plot.y.text(value)),
      ]),
      ...(plot.x.ticks ?? ticks)(left, last, xStep)
        .filter((value) => plot.kind === "bar" || x(value) < right - 12)
        .map((value) =>
          svg(
            "text",
            {
              transform: `translate(${x(value)} ${bottom + 16}) rotate(${slant ? -35 : 0})`,
              "text-anchor": slant ? "end" : "middle",
            },
            cut(plot.x.text(value)),
          ),
        ),
      ...plot.series.map((series, i) => svg("g", `series-${i % 6}`, ...marks(plot, series, i, x, y))),
    );
  }

  /** @param {PointerEvent} event */
  #point({ clientX }) {
    const plot = this.#plot;
    const { left, width } = this.element.getBoundingClientRect();
    if (!plot?.xs.length) return;
    const distances = plot.xs.map((value) => Math.abs(this.#x(value) - (clientX - left)));
    const nearest = distances.reduce((best, distance, i) => (distance < distances[best] ? i : best), 0);
    const at = this.#x(plot.xs[nearest]);
    fill(
      this.#tip,
      h("strong", {}, plot.label(nearest)),
      ...plot.series.map((series, i) =>
        h("div", {}, h("i", `swatch series-${i % 6}`), h("span", {}, series.name), h("b", {}, series.text(nearest))),
      ),
    );
    this.#rule.style.left = `${at}px`;
    this.#tip.style.cssText = at < width / 2 ? `left: ${at + 10}px` : `right: ${width - at + 10}px`;
    this.#tip.hidden = this.#rule.hidden = false;
  }
}
