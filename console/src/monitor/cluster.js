// The cluster's page: the load of all coordinators over time, and the nodes.
import { fill, h, patch } from "../base/dom.js";
import { counted, duration, exactCount, moment, shortCount, size } from "../base/format.js";
import { PlotView, timeStep, wholeStep } from "../base/plot.js";
import { askCoordinators, getJson, isRefusal, poll } from "../base/server.js";
import { badge, blank, failure, messageOf, segments } from "../base/widgets.js";

/**
 * @typedef {Record<"time" | "running" | "queued" | "memory" | "rows" | "bytes" | "cpuMillis", number>} Sample
 *   The last three are totals. In a *point* they are rates: for each second.
 *
 * @typedef {object} Node
 * @property {string} nodeId
 * @property {string} uri
 * @property {string} [version]
 * @property {string} state
 * @property {boolean} coordinator
 * @property {boolean} worker
 * @property {number} threads
 * @property {number} ageMillis
 *
 * @typedef {{memoryBytes: number, nodes: Node[], samples: Sample[]}} Load
 *
 * @typedef {object} Panel
 * @property {string} title
 * @property {keyof Sample} field
 * @property {import("../base/plot.js").Axis} y
 * @property {(load: Load) => string} [limit]
 */

const INTERVAL_MILLIS = 2000;
const MOST_SAMPLES = 1800;
/** @type {Record<string, number>} */
const WINDOWS = { "2 min": 2, "15 min": 15, "1 hour": 60 };

/** @param {number} least */
const binaryStep = (least) => 2 ** Math.ceil(Math.log2(least));

/** @param {Load} load */
const workers = ({ nodes }) => nodes.filter(({ worker, state }) => worker && state === "active");

/** @param {Load} load */
const threadCount = (load) => workers(load).reduce((sum, { threads }) => sum + threads, 0);

/** @type {Panel[]} */
const PANELS = [
  { title: "Running queries", field: "running", y: { text: exactCount, step: wholeStep, range: [0, 2] } },
  { title: "Queued queries", field: "queued", y: { text: exactCount, step: wholeStep, range: [0, 2] } },
  {
    title: "Busy threads",
    field: "cpuMillis",
    y: { text: (millis) => shortCount(Math.round(millis / 10) / 100), range: [0, 1000] },
    limit: (load) => exactCount(threadCount(load)),
  },
  {
    title: "Memory of queries",
    field: "memory",
    y: { text: size, step: binaryStep, range: [0, 1 << 20] },
    limit: ({ memoryBytes }) => size(memoryBytes),
  },
  { title: "Rows read a second", field: "rows", y: { text: shortCount, range: [0, 100] } },
  { title: "Bytes read a second", field: "bytes", y: { text: size, step: binaryStep, range: [0, 1 << 10] } },
];

/**
 * A query that runs again starts its counts again, so a total can fall.
 * @param {Sample[]} samples of one coordinator
 * @returns {Sample[]} its points
 */
const pointsOf = (samples) =>
  samples.map((sample, i) => {
    const before = samples[i - 1] ?? sample;
    const seconds = (sample.time - before.time) / 1000;
    /** @param {keyof Sample} name */
    const rate = (name) => (seconds > 0 ? Math.max(sample[name] - before[name], 0) / seconds : 0);
    return { ...sample, rows: rate("rows"), bytes: rate("bytes"), cpuMillis: rate("cpuMillis") };
  });

/**
 * All sample at one rate, so they are lined up from their latest, whatever their clocks say.
 * @param {Sample[][]} lists of points
 * @param {keyof Sample} name
 * @param {number} count
 */
const total = (lists, name, count) =>
  Array.from({ length: count }, (_, i) => lists.reduce((sum, points) => sum + (points.at(i - count)?.[name] ?? 0), 0));

/** @param {Node[]} nodes */
const nodeTable = (nodes) =>
  h(
    "table",
    "nodes",
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        ...["State", "Address", "Role", "Node", "Version"].map((name) => h("th", {}, name)),
        h("th", "number", "Threads"),
        h("th", "number", "Joined"),
      ),
    ),
    h(
      "tbody",
      {},
      ...nodes.map((node) =>
        h(
          "tr",
          { "data-key": node.nodeId },
          h("td", {}, badge(node.state)),
          h("td", {}, h("code", {}, node.uri)),
          h("td", {}, !node.coordinator ? "Worker" : node.worker ? "Coordinator and worker" : "Coordinator"),
          h("td", {}, h("code", {}, node.nodeId)),
          h("td", {}, node.version),
          h("td", "number", exactCount(node.threads)),
          h("td", "number", `${duration(node.ageMillis)} ago`),
        ),
      ),
    ),
  );

/** @param {AbortSignal} signal */
export function clusterPage(signal) {
  /** @type {Map<string, Sample[]>} by coordinator */
  const known = new Map();
  /** @type {Load[]} */
  let loads = [];
  let minutes = WINDOWS["2 min"];
  const panels = PANELS.map((panel) => ({ ...panel, now: h("p", "now"), view: new PlotView(panel.title) }));
  const notice = h("div");
  const census = h("span", "grow muted");
  const nodes = h("div", "card scrolls");
  const page = h(
    "div",
    "page",
    h(
      "div",
      "heading",
      h("h1", {}, "Cluster"),
      census,
      segments("Period", Object.keys(WINDOWS), "2 min", (name) => {
        minutes = WINDOWS[name];
        show();
      }),
    ),
    notice,
    h(
      "div",
      "panels",
      ...panels.map(({ title, now, view }) => h("section", "card", h("h3", {}, title), now, view.element)),
    ),
    h("h2", {}, "Nodes"),
    nodes,
  );

  /** @param {string} path */
  async function fetchLoad(path) {
    const older = known.get(path) ?? [];
    /** @type {Load} */
    let load = await getJson(`${path}/load${older.length > 0 ? "/latest" : ""}`, signal);
    const overlap = older.findLastIndex(({ time }) => time === load.samples[0].time);
    if (overlap >= 0) load.samples = [...older.slice(0, overlap), ...load.samples].slice(-MOST_SAMPLES);
    else if (older.length > 0) load = await getJson(`${path}/load`, signal);
    known.set(path, load.samples);
    return load;
  }

  function show() {
    if (loads.length === 0) return;
    const [load] = loads;
    const lists = loads.map(({ samples }) => pointsOf(samples));
    const longest = lists.reduce((a, b) => (b.length > a.length ? b : a));
    const end = longest[longest.length - 1].time;
    const start = end - minutes * 60000;
    const xs = longest.map(({ time }) => time).filter((time) => time >= start);
    for (const { title, field, y, limit, now, view } of panels) {
      const values = total(lists, field, xs.length);
      patch(now, y.text(values[xs.length - 1]), limit && h("small", {}, ` of ${limit(load)}`));
      view.show({
        kind: "area",
        xs,
        y,
        x: { text: (time) => moment(time).slice(-8), step: timeStep, range: [start, end] },
        label: (i) => moment(xs[i]),
        series: [{ name: title, values, text: (i) => y.text(values[i]) }],
      });
    }
    const coordinators = load.nodes.filter(({ coordinator, state }) => coordinator && state !== "inactive");
    patch(census, `${counted(coordinators.length, "coordinator")} · ${counted(workers(load).length, "worker")}`);
    patch(nodes, nodeTable(load.nodes));
  }

  poll(
    signal,
    INTERVAL_MILLIS,
    async () => {
      const { answers, warning } = await askCoordinators(signal, fetchLoad);
      loads = answers;
      patch(notice, warning && h("p", "warning", warning));
      show();
      return true;
    },
    (error) => {
      if (!isRefusal(error, 403)) patch(notice, failure(messageOf(error)));
      else fill(page, blank("The cluster's load is not yours to see", messageOf(error)));
      return !isRefusal(error, 403);
    },
  );
  return page;
}
