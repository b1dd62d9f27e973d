// A query's stages and operators as a graph, in which rows flow upwards.
import { h, onClickOf, patch, svg } from "../base/dom.js";
import { counted, duration, exactCount, parseDuration, shortCount, size } from "../base/format.js";
import { badge, facts, iconButton } from "../base/widgets.js";
import { detailOf, isOver, numberOf } from "./info.js";
import { layOut } from "./layout.js";

/**
 * @import {Operator, Stage} from "./info.js"
 * @import {Card, Frame, Layout} from "./layout.js"
 */

const MARGIN_PX = 24;
const LEAST_FIRST_ZOOM = 0.7;

/** @param {Operator} operator */
const millisOf = ({ busyNanos }) => busyNanos / 1e6;

/** @param {{x: number, y: number, width: number, height: number}} box */
const styleOf = ({ x, y, width, height }) => `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;

/** @param {Frame} frame */
function frameBox(frame) {
  const { stage } = frame;
  const cpu = duration(parseDuration(stage.stageStats.totalCpuTime));
  return h(
    "div",
    { class: "stage", style: styleOf(frame) },
    h(
      "header",
      {},
      h("b", {}, `Stage ${numberOf(stage)}`),
      h("span", "grow muted", counted(stage.tasks.length, "task")),
      h("span", { class: "muted", title: "CPU time" }, cpu),
      badge(stage.state),
    ),
  );
}

/**
 * @param {Card} from
 * @param {Card} to
 */
function edge(from, to) {
  const [x1, y1, x2, y2] = [from.x + from.width / 2, from.y, to.x + to.width / 2, to.y + to.height];
  const bend = Math.min(Math.abs(y1 - y2) * 0.7, 120);
  const isExchange = from.stage !== to.stage;
  return svg("path", {
    class: [isExchange && "exchange", !isOver(from.stage) && from.operator.rows > 0 && "flowing"]
      .filter(Boolean)
      .join(" "),
    d: `M${x1},${y1}C${x1},${y1 - bend} ${x2},${y2 + bend} ${x2},${y2}`,
    "stroke-width": (1 + Math.log10(from.operator.rows + 1) / 2).toFixed(1),
  });
}

/** @param {Card[]} cards */
function edges(cards) {
  const receivers = new Map(
    cards.filter(({ operator }) => operator.name === "Receive").map((card) => [card.operator.exchange, card]),
  );
  return cards.flatMap((card) =>
    [card.parent, card.operator.name === "Send" && receivers.get(card.operator.exchange)].map(
      (to) => to && edge(card, to),
    ),
  );
}

export class Graph {
  /** @type {Layout | undefined} */
  #layout;
  #zoom = 1;
  #chosen = "";
  #sheet = h("div", "sheet");
  #window = h("div", { class: "window", tabindex: 0, role: "group", "aria-label": "Stages" }, this.#sheet);
  #inspector = h("div", { class: "inspector", hidden: true });
  #note = h("p", { class: "warning", hidden: true }, "The plan has too many operators to draw.");
  element = h(
    "div",
    "graph",
    this.#note,
    this.#window,
    h("div", "dock", this.#inspector),
    h(
      "div",
      "zoom",
      iconButton("plus", "Zoom in", () => this.#setZoom(this.#zoom * 1.25)),
      iconButton("minus", "Zoom out", () => this.#setZoom(this.#zoom / 1.25)),
      iconButton("fit", "Show all of the graph", () => this.#setZoom(this.#fittingZoom(innerHeight * 0.8))),
    ),
  );

  constructor() {
    onClickOf(this.#sheet, "data-operator", (key) => this.#choose(key === this.#chosen ? "" : key));
    this.element.addEventListener("keydown", ({ key }) => key === "Escape" && this.#choose(""));
    this.#window.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
      if (buttons === 1 && pointerType === "mouse") this.#window.scrollBy(-movementX, -movementY);
    });
  }

  /** @param {Stage} root */
  show(root) {
    const isFirst = !this.#layout;
    this.#layout = layOut(root);
    this.#note.hidden = root.operators.length > 0 || !isOver(root);
    this.#draw();
    if (isFirst) this.#setZoom(Math.max(this.#fittingZoom(Infinity), LEAST_FIRST_ZOOM));
  }

  /** @param {number} tallest */
  #fittingZoom(tallest) {
    const { width = 1, height = 1 } = this.#layout ?? {};
    return Math.min(this.#window.clientWidth / (width + 2 * MARGIN_PX + 2), tallest / (height + 2 * MARGIN_PX + 2), 1);
  }

  /** @param {number} zoom */
  #setZoom(zoom) {
    const view = this.#window;
    this.#zoom = Math.min(Math.max(zoom, 0.05), 2);
    const middle = this.#sheet.style.zoom ? (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth : 0.5;
    this.#sheet.style.zoom = String(this.#zoom);
    view.scrollLeft = middle * view.scrollWidth - view.clientWidth / 2;
  }

  /** @param {string} key */
  #choose(key) {
    this.#chosen = key;
    this.#draw();
  }

  #draw() {
    if (!this.#layout) return;
    const { cards, frames, width, height } = this.#layout;
    const allMillis = cards.reduce((sum, { operator }) => sum + millisOf(operator), 0);
    /** @param {Operator} operator */
    const percent = (operator) => Math.round((100 * millisOf(operator)) / (allMillis || 1));
    Object.assign(this.#sheet.style, { width: `${width}px`, height: `${height}px`, borderWidth: `${MARGIN_PX}px` });
    patch(
      this.#sheet,
      ...frames.map(frameBox),
      svg("svg", { width, height, "aria-hidden": "true" }, ...edges(cards)),
      ...cards.map((card) => this.#cardBox(card, percent(card.operator))),
    );
    const chosen = cards.find(({ key }) => key === this.#chosen)?.operator;
    this.#inspector.hidden = !chosen;
    if (!chosen) return;
    patch(
      this.#inspector,
      h(
        "div",
        "heading",
        h("h3", "grow", chosen.name),
        iconButton("close", "Close", () => this.#choose("")),
      ),
      chosen.detail && h("pre", {}, detailOf(chosen)),
      h(
        "dl",
        "about",
        ...facts([
          ["Rows given", exactCount(chosen.rows)],
          ["Time", `${duration(millisOf(chosen))}, ${percent(chosen)}% of all`],
          ["Peak memory", size(chosen.peakMemoryBytes)],
          ["Spilled", size(chosen.spilledBytes)],
        ]),
      ),
    );
  }

  /**
   * @param {Card} card
   * @param {number} percent its share of the time
   */
  #cardBox(card, percent) {
    const { operator, key } = card;
    const { name, rows, peakMemoryBytes, spilledBytes } = operator;
    const detail = detailOf(operator);
    const figures = [
      `${shortCount(rows)} row${rows === 1 ? "" : "s"}`,
      duration(millisOf(operator)),
      size(peakMemoryBytes),
    ];
    return h(
      "button",
      {
        class: percent >= 25 ? "operator hot" : "operator",
        style: styleOf(card),
        title: detail,
        "data-key": key,
        "data-operator": key,
        "aria-pressed": String(key === this.#chosen),
      },
      h(
        "span",
        "line",
        h("b", {}, name),
        spilledBytes > 0 && h("span", "spill", `spilled ${size(spilledBytes)}`),
        h("span", "share", `${percent}%`),
      ),
      detail && h("code", {}, detail.replaceAll("\n", " · ")),
      h("span", "line figures", ...figures.map((figure) => h("span", {}, figure))),
      h("i", { style: `width: ${percent}%` }),
    );
  }
}
