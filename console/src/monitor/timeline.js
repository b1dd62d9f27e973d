// When a query waited and was planned, and when each of its tasks worked.
import { h } from "../base/dom.js";
import { counted, duration, exactCount, parseDuration, shortCount } from "../base/format.js";
import { ticks, timeStep } from "../base/plot.js";
import { detailOf, numberOf } from "./info.js";

/**
 * @import {Operator, Query, Stage, Task, Work} from "./info.js"
 *
 * @typedef {{kind: string, from: number, to: number}} Span in milliseconds
 * @typedef {{name: string, note: string, figures: string, spans: Span[], isInner?: boolean}} Lane
 */

const MOST_LANES = 300;
const KINDS = { queued: "Queued", planning: "Planning", waiting: "Waiting", working: "Working", failed: "Failed" };

/**
 * @param {Work} work
 * @param {string} kind
 * @returns {Span[]}
 */
const workSpans = ({ firstWorkMillis: from, lastWorkMillis: to }, kind) =>
  from === undefined || to === undefined ? [] : [{ kind, from, to }];

/**
 * @param {Query} query
 * @returns {Lane}
 */
function queryLane({ queryStats: stats }) {
  const queued = parseDuration(stats.queuedTime);
  const elapsed = parseDuration(stats.elapsedTime);
  const planned = queued + parseDuration(stats.analysisTime) + parseDuration(stats.planningTime);
  const spans = [
    { kind: "queued", from: 0, to: queued },
    { kind: "planning", from: queued, to: planned },
    { kind: "working", from: planned, to: planned + parseDuration(stats.executionTime) },
  ];
  return { name: "Query", note: "", figures: duration(elapsed), spans: spans.filter(({ from, to }) => to > from) };
}

/**
 * @param {Task} task
 * @param {number} now
 * @returns {Lane}
 */
function taskLane({ taskStatus: { taskId, state, self = "" }, stats }, now) {
  const hasFailed = state === "FAILED";
  const { startMillis: from, endMillis: to = now } = stats;
  return {
    name: `Task ${taskId.split(".").slice(1).join(".")}`,
    note: self.split("/")[2] ?? "",
    figures: `${shortCount(stats.rawInputPositions)} rows in · ${duration(parseDuration(stats.totalCpuTime))}`,
    spans:
      from === undefined
        ? []
        : [{ kind: hasFailed ? "failed" : "waiting", from, to }, ...workSpans(stats, hasFailed ? "failed" : "working")],
  };
}

/**
 * @param {Operator} operator
 * @returns {Lane}
 */
const operatorLane = (operator) => ({
  name: operator.name,
  note: detailOf(operator).split("\n")[0],
  figures: `${shortCount(operator.rows)} rows out · ${duration(operator.busyNanos / 1e6)}`,
  spans: workSpans(operator, "working"),
  isInner: true,
});

/**
 * A query that is one task has a lane for each operator too.
 * @param {Query} query
 * @param {Stage[]} stages
 */
export function timeline(query, stages) {
  const now = parseDuration(query.queryStats.elapsedTime);
  const tasks = stages.toSorted((a, b) => numberOf(a) - numberOf(b)).flatMap((stage) => stage.tasks);
  const all = [
    queryLane(query),
    ...tasks.map((task) => taskLane(task, now)),
    ...(tasks.length === 1 ? stages[0].operators.map(operatorLane) : []),
  ];
  const lanes = all.slice(0, MOST_LANES);
  const spans = lanes.flatMap((lane) => lane.spans);
  const end = Math.max(now, 0.001, ...spans.map(({ to }) => to));
  /** @param {number} millis */
  const percent = (millis) => `${((100 * millis) / end).toFixed(3)}%`;
  const marks = ticks(0, end * 0.95, timeStep(end / (innerWidth < 800 ? 3 : 7)));
  /** @param {Span} span */
  const bar = ({ kind, from, to }) =>
    h("i", {
      class: kind,
      style: `left: ${percent(from)}; width: ${percent(to - from)}`,
      title: `${kind} from ${duration(from)} to ${duration(to)}`,
    });
  return [
    h(
      "div",
      "timeline",
      h(
        "div",
        "lane axis",
        h("span"),
        h("span", "track", ...marks.map((at) => h("span", { style: `left: ${percent(at)}` }, at ? duration(at) : "0"))),
        h("span", "figures"),
      ),
      ...lanes.map((lane) =>
        h(
          "div",
          lane.isInner ? "lane inner" : "lane",
          h("span", { class: "label", title: lane.note }, lane.name, h("small", {}, lane.note)),
          h("span", "track", ...lane.spans.map(bar)),
          h("span", "figures", lane.figures),
        ),
      ),
    ),
    h(
      "div",
      "legend",
      ...Object.entries(KINDS)
        .filter(([kind]) => spans.some((span) => span.kind === kind))
        .map(([kind, name]) => h("span", {}, h("i", `swatch ${kind}`), name)),
      all.length > lanes.length && `The first ${exactCount(lanes.length)} of ${counted(all.length, "lane")}`,
    ),
  ];
}
