// What has come of the latest statement: its progress, and then its rows or its error.
import { fill, h, patch } from "../base/dom.js";
import { counted, duration, exactCount, shortCount, size } from "../base/format.js";
import { badge, blank, button, failure, icon, MODIFIER, segments } from "../base/widgets.js";
import { chart } from "./chart.js";
import { download } from "./download.js";
import { Grid } from "./grid.js";

/** @import {Run} from "./statement.js" */

/** @param {Run} run */
const isCancelled = ({ error }) => error?.errorName === "USER_CANCELED";

/** @param {Run} run */
const isPartial = (run) => run.isCut || run.error !== undefined;

/** @param {Run} run */
const hasTable = ({ columns, rows, page, isDone, error }) =>
  columns.length > 0 && !page?.updateType && (rows.length > 0 || (isDone && !error));

/** @param {Run} run of EXPLAIN or SHOW CREATE, whose one value has many lines */
const isPlan = ({ columns, rows }) =>
  columns.length === 1 && rows.length === 1 && /^(Query Plan|Create \w+)$/.test(columns[0].name);

/** @param {Run} run */
function stateOf(run) {
  if (run.error) return isCancelled(run) ? "CANCELED" : "FAILED";
  if (run.isDone) return run.isCut ? "PARTIAL" : "FINISHED";
  const state = run.page?.stats.state ?? "QUEUED";
  return state === "FINISHED" ? "RUNNING" : state;
}

/** @param {Run} run */
function summary(run) {
  const { page, rows } = run;
  const stats = page?.stats;
  return [
    hasTable(run) && (isPartial(run) ? `First ${counted(rows.length, "row")}` : counted(rows.length, "row")),
    stats && (stats.elapsedTimeMillis ? duration(stats.elapsedTimeMillis) : run.isDone && "under 1 ms"),
    stats?.processedRows && `read ${shortCount(stats.processedRows)} rows`,
    stats?.physicalInputBytes && size(stats.physicalInputBytes),
  ]
    .filter(Boolean)
    .join(" · ");
}

export class Results {
  /** @type {Run | undefined} */
  #run;
  /** @type {Grid | undefined} */
  #grid;
  /** @type {{rows: unknown[], element: HTMLElement} | undefined} */
  #chart;
  #showsChart = false;
  #status = h("div", { class: "status", role: "status" });
  #tools = h(
    "div",
    { class: "tools", hidden: true },
    segments("Show as", ["Table", "Chart"], "Table", (name) => {
      this.#showsChart = name === "Chart";
      this.#showBody();
    }),
    button({ "aria-label": "Download CSV" }, () => this.#download("csv"), icon("download"), "CSV"),
    button({ "aria-label": "Download JSON lines" }, () => this.#download("jsonl"), icon("download"), "JSON"),
  );
  #progress = h("div", { class: "progress", hidden: true });
  #notice = h("div");
  #body = h(
    "div",
    "body",
    blank("No result yet", "Press ", h("kbd", {}, `${MODIFIER}+Enter`), " to run the statement at the cursor."),
  );
  element = h(
    "section",
    { class: "results", "aria-label": "Results", tabindex: -1 },
    h("div", "bar", this.#status, this.#tools),
    this.#progress,
    this.#notice,
    this.#body,
  );

  /** @param {AbortSignal} signal ends it */
  constructor(signal) {
    addEventListener("copy", (event) => this.#grid?.copy(event), { signal }); // it goes to the selection, not the focus
  }

  focus() {
    (this.#grid?.element.isConnected ? this.#grid.element : this.element).focus();
  }

  /**
   * @param {Run} run a new one, or the same with news
   * @param {string} place such as "2 of 3", in a script
   */
  show(run, place) {
    if (run !== this.#run) this.#grid = this.#chart = undefined;
    this.#run = run;
    const { page, error, rows, columns } = run;
    if (hasTable(run) && !isPlan(run)) this.#grid ??= new Grid(columns, rows);
    patch(
      this.#status,
      badge(stateOf(run)),
      h("span", {}, [place, summary(run)].filter(Boolean).join(" · ")),
      page && h("a", { href: `#/query/${page.id}` }, "Details"),
    );
    this.#tools.hidden = !this.#grid || !run.isDone;
    this.#progress.hidden = run.isDone;
    fill(
      this.#notice,
      error && !isCancelled(run) && failure(error.message, error.errorName),
      run.isCut &&
        h(
          "p",
          "warning",
          `The result has more than these ${exactCount(rows.length)} rows, ` +
            "which are all that is shown, sorted and downloaded.",
        ),
    );
    this.#showBody();
  }

  #showBody() {
    const body = this.#run ? this.#bodyOf(this.#run) : null;
    if (body !== this.#body.firstChild) fill(this.#body, body);
    this.#grid?.update(this.#run?.isDone ?? false);
  }

  /** @param {Run} run */
  #bodyOf(run) {
    const { updateType, updateCount } = run.page ?? {};
    if (isPlan(run)) return h("pre", { class: "plan", tabindex: 0 }, String(run.rows[0][0]));
    if (this.#grid && !(this.#showsChart && run.isDone)) return this.#grid.element;
    if (this.#grid) {
      const { rows } = this.#grid;
      if (this.#chart?.rows !== rows) this.#chart = { rows, element: chart(run.columns, rows) };
      return this.#chart.element;
    }
    if (isCancelled(run)) return blank("Stopped", "The query was cancelled.");
    if (!run.isDone || run.error || !updateType) return null;
    return blank(updateType, updateCount === undefined ? "Done." : counted(updateCount, "row"));
  }

  /** @param {"csv" | "jsonl"} format */
  #download(format) {
    const run = this.#run;
    if (!run || !this.#grid) return;
    const name = `${run.page?.id}${isPartial(run) ? `_first_${run.rows.length}_rows` : ""}`;
    download(format, name, run.columns, this.#grid.rows);
  }
}
