// One query's page: its figures, text, stages and tasks, kept up while it runs.
import { fill, h, onClickOf, patch } from "../base/dom.js";
import { duration, exactCount, moment, parseDuration, parseSize, shortCount, size } from "../base/format.js";
import { getJson, isRefusal, poll } from "../base/server.js";
import { highlighted } from "../base/sql.js";
import { badge, blank, facts, failure, messageOf } from "../base/widgets.js";
import { Graph } from "./graph.js";
import { isOver, kill, stagesFrom, stateOf } from "./info.js";
import { timeline } from "./timeline.js";

/** @import {Query, Table} from "./info.js" */

/** @param {Table} name */
const tableText = ({ catalogName, schema, table }) => (schema ? `${catalogName}.${schema}.${table}` : `'${table}'`);

/** @param {Query} query */
function figures({ queryStats: stats }) {
  /** @param {string} text */
  const anySize = (text) => parseSize(text) > 0 && size(parseSize(text));
  return facts([
    ["Elapsed", duration(parseDuration(stats.elapsedTime))],
    ["CPU", duration(parseDuration(stats.totalCpuTime))],
    ["Rows read", shortCount(stats.rawInputPositions)],
    ["Bytes read", anySize(stats.physicalInputDataSize)],
    ["Peak memory", size(parseSize(stats.peakUserMemoryReservation))],
    ["Spilled", anySize(stats.spilledDataSize)],
    ["Splits", stats.totalDrivers > 0 && `${exactCount(stats.completedDrivers)} of ${exactCount(stats.totalDrivers)}`],
  ]);
}

/** @param {Query} query */
const circumstances = ({ session, queryStats, resourceGroupId, inputs, output }) =>
  facts([
    ["User", session.user],
    ["Source", session.source],
    ["Started", moment(Date.parse(queryStats.createTime))],
    ["Schema", [session.catalog, session.schema].filter(Boolean).join(".")],
    ["Group", resourceGroupId?.join(".")],
    ["Attempts", queryStats.attempts > 1 && String(queryStats.attempts)],
    ["Reads", inputs?.map(tableText).join(", ")],
    ["Writes", output && tableText(output)],
  ]);

/** @param {Query} query */
const withoutStages = (query) =>
  query.state === "QUEUED" || query.state === "PLANNING"
    ? blank("No stages yet", "They appear when the query starts to run.")
    : blank("No stages", "The statement ran no plan, or access rules hide some of the rows that it read.");

/**
 * @param {AbortSignal} signal
 * @param {string} id
 * @param {(sql: string) => void} edit
 */
export function queryPage(signal, id, edit) {
  /** @type {Query | undefined} */
  let query;
  let lastLooks = 3; // the tasks' last reports come a moment after the end
  const heading = h("div", "heading");
  const notice = h("div");
  const tiles = h("dl", "tiles");
  const about = h("dl", "about");
  const text = h("div", "card text");
  const stages = h("div", "card");
  const tasks = h("div", "card");
  const graph = new Graph();
  const page = h("div", "page", notice);
  onClickOf(heading, "data-kill", () => query && kill(query));
  onClickOf(heading, "data-edit", () => query && edit(query.query));

  /** @param {Query} now */
  function show(now) {
    if (!query) {
      fill(text, highlighted(now.query), about);
      fill(page, heading, notice, tiles, text, h("h2", {}, "Stages"), stages, h("h2", {}, "Timeline"), tasks);
    }
    query = now;
    patch(
      heading,
      h("h1", "id", now.queryId),
      badge(stateOf(now)),
      h("span", "grow"),
      h("button", { "data-edit": true }, "Open in editor"),
      !isOver(now) && h("button", { class: "danger", "data-kill": true }, "Kill"),
    );
    patch(
      notice,
      now.failureInfo && stateOf(now) === "FAILED" && failure(now.failureInfo.message, now.errorCode?.name),
    );
    patch(tiles, ...figures(now));
    patch(about, ...circumstances(now));
    if (now.outputStage && !graph.element.isConnected) fill(stages, graph.element);
    if (now.outputStage) graph.show(now.outputStage);
    else fill(stages, withoutStages(now));
    patch(tasks, ...timeline(now, stagesFrom(now.outputStage)));
  }

  poll(
    signal,
    500,
    async () => {
      const now = await getJson(`v1/query/${encodeURIComponent(id)}`, signal);
      show(now);
      return !isOver(now) || --lastLooks > 0;
    },
    (error) => {
      const isGone = isRefusal(error, 410) || isRefusal(error, 404);
      patch(
        notice,
        isGone && !query
          ? blank(
              "There is no such query",
              "It may have left the history, or its coordinator has ended. ",
              h("a", { href: "#/queries" }, "See all queries"),
            )
          : failure(messageOf(error)),
      );
      return !isGone && !isRefusal(error, 403);
    },
  );
  return page;
}
