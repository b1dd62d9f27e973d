// The page of running and past queries, from every coordinator.
import { h, onClickOf, patch } from "../base/dom.js";
import { duration, exactCount, moment, parseDuration, parseSize, shortCount, size } from "../base/format.js";
import { askCoordinators, getJson, poll } from "../base/server.js";
import { badge, blank, failure, messageOf, segments } from "../base/widgets.js";
import { NAMES_SOURCE } from "../editor/names.js";
import { isOver, kill, stateOf } from "./info.js";

/** @import {Query} from "./info.js" */

const PAGE_ROWS = 100;

/** @type {Record<string, (query: Query) => boolean>} */
const FILTERS = {
  All: () => true,
  Running: (query) => !isOver(query) && query.state !== "QUEUED",
  Queued: ({ state }) => state === "QUEUED",
  Finished: ({ state }) => state === "FINISHED",
  Failed: ({ state }) => state === "FAILED",
};

/** @type {Record<string, (query: Query) => number>} the columns that order the list, largest first */
const MEASURES = {
  Started: (query) => Date.parse(query.queryStats.createTime) + (isOver(query) ? 0 : 1e15),
  Elapsed: ({ queryStats }) => parseDuration(queryStats.elapsedTime),
  CPU: ({ queryStats }) => parseDuration(queryStats.totalCpuTime),
  "Rows read": ({ queryStats }) => queryStats.rawInputPositions,
  Memory: ({ queryStats }) => parseSize(queryStats.peakUserMemoryReservation),
};

/** These outlast a visit to a query's page. */
const wish = { text: "", filter: "All", order: "Started" };

/**
 * The console's own listings are found only by a search.
 * @param {Query} query
 * @param {string[]} words
 */
function matches({ queryId, query, session, errorCode, resourceGroupId }, words) {
  if (words.length === 0) return session.source !== NAMES_SOURCE;
  const text = [queryId, query, session.user, session.source, errorCode?.name, resourceGroupId?.join(".")].join("\n");
  return words.every((word) => text.toLowerCase().includes(word));
}

/** @param {Query} query */
function row(query) {
  const { queryId, queryStats, session, errorCode } = query;
  const state = stateOf(query);
  return h(
    "tr",
    { "data-key": queryId },
    h("td", {}, badge(state)),
    h(
      "td",
      "wide",
      h("a", { href: `#/query/${queryId}` }, query.query.slice(0, 1000).replace(/\s+/g, " ")),
      h(
        "small",
        {},
        state === "FAILED" && h("span", "bad", `${errorCode?.name} · `),
        [session.user, session.source, queryId].filter(Boolean).join(" · "),
      ),
    ),
    h("td", "number", moment(Date.parse(queryStats.createTime))),
    h("td", "number", duration(MEASURES.Elapsed(query))),
    h("td", "number", duration(MEASURES.CPU(query))),
    h("td", "number", shortCount(queryStats.rawInputPositions)),
    h("td", "number", size(MEASURES.Memory(query))),
    h("td", "number", !isOver(query) && h("button", { class: "danger", "data-kill": queryId }, "Kill")),
  );
}

/** @param {Query[]} queries */
const table = (queries) =>
  h(
    "table",
    "queries",
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        h("th", {}, "State"),
        h("th", {}, "Query"),
        ...Object.keys(MEASURES).map((name) =>
          h(
            "th",
            { class: "number", "aria-sort": name === wish.order && "descending" },
            h("button", { class: "plain", "data-order": name }, name),
          ),
        ),
        h("th", { "aria-label": "Actions" }),
      ),
    ),
    h("tbody", {}, ...queries.map(row)),
  );

/** @param {AbortSignal} signal */
export function queriesPage(signal) {
  /** @type {Query[] | undefined} */
  let queries;
  let mostShown = PAGE_ROWS;
  const list = h("div", "card");
  const notice = h("div");
  const counts = h("span", "muted");
  const search = h("input", {
    type: "search",
    value: wish.text,
    placeholder: "Search SQL, user, source, error or id",
    "aria-label": "Search queries",
  });

  /** @param {Partial<typeof wish>} news */
  function show(news = {}) {
    const { text, filter, order } = Object.assign(wish, news);
    const measure = MEASURES[order];
    if (!queries) return;
    const words = text.toLowerCase().match(/\S+/g) ?? [];
    const searched = queries.filter((query) => matches(query, words));
    const found = searched
      .filter(FILTERS[filter])
      .sort((a, b) => measure(b) - measure(a) || b.queryId.localeCompare(a.queryId));
    patch(
      counts,
      ["Running", "Queued", "Finished", "Failed"]
        .map((name) => `${exactCount(searched.filter(FILTERS[name]).length)} ${name.toLowerCase()}`)
        .join(" · "),
    );
    patch(
      list,
      found.length > 0
        ? table(found.slice(0, mostShown))
        : words.length > 0 || filter !== "All"
          ? blank("No query matches", "Try other words, or another state.")
          : blank("No queries yet", "Run one in the ", h("a", { href: "#/editor" }, "editor"), ", or from any client."),
      found.length > mostShown &&
        h(
          "button",
          { class: "more", "data-more": true },
          `Show more of the other ${exactCount(found.length - mostShown)}`,
        ),
    );
  }

  search.addEventListener("input", () => show({ text: search.value }));
  onClickOf(list, "data-order", (order) => show({ order }));
  onClickOf(list, "data-kill", (id) => queries?.filter(({ queryId }) => queryId === id).forEach(kill));
  onClickOf(list, "data-more", () => {
    mostShown += PAGE_ROWS;
    show();
  });
  patch(list, blank("Loading…"));
  poll(
    signal,
    1500,
    async () => {
      const { answers, warning } = await askCoordinators(signal, (path) => getJson(`${path}/queries`, signal));
      queries = answers.flat();
      patch(notice, warning && h("p", "warning", warning));
      show();
      return true;
    },
    (error) => {
      patch(notice, failure(messageOf(error)));
      return true;
    },
  );
  return h(
    "div",
    "page",
    h("div", "heading", h("h1", {}, "Queries"), counts),
    h(
      "div",
      "controls",
      search,
      segments("State", Object.keys(FILTERS), wish.filter, (filter) => show({ filter })),
    ),
    notice,
    list,
  );
}
