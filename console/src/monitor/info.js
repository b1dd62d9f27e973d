// What /v1/query tells of a query, and what both of the pages about queries do with it.
import { h } from "../base/dom.js";
import { identity, isRefusal, request } from "../base/server.js";
import { highlighted } from "../base/sql.js";
import { ask, failure, messageOf } from "../base/widgets.js";

/**
 * @typedef {{firstWorkMillis?: number, lastWorkMillis?: number}} Work from the query's creation
 *
 * @typedef {object} OperatorFigures
 * @property {string} name
 * @property {string} detail
 * @property {number} [parent]
 * @property {number} [exchange]
 * @property {number} rows
 * @property {number} busyNanos
 * @property {number} peakMemoryBytes
 * @property {number} spilledBytes
 * @typedef {OperatorFigures & Work} Operator
 *
 * @typedef {object} Progress
 * @property {number} rawInputPositions
 * @property {string} totalCpuTime
 * @property {string} peakUserMemoryReservation
 * @property {number} totalDrivers
 * @property {number} completedDrivers
 *
 * @typedef {object} Task
 * @property {{taskId: string, state: string, nodeId?: string, self?: string}} taskStatus
 * @property {Progress & Work & {startMillis?: number, endMillis?: number}} stats
 *
 * @typedef {object} Stage
 * @property {string} stageId
 * @property {string} state
 * @property {Progress} stageStats
 * @property {Task[]} tasks
 * @property {Operator[]} operators
 * @property {Stage[]} subStages
 *
 * @typedef {object} QueryTimes
 * @property {string} createTime
 * @property {string} queuedTime
 * @property {string} analysisTime
 * @property {string} planningTime
 * @property {string} executionTime
 * @property {string} elapsedTime
 * @property {string} physicalInputDataSize
 * @property {string} spilledDataSize
 * @property {number} attempts
 *
 * @typedef {{catalogName: string | null, schema: string | null, table: string}} Table
 *
 * @typedef {object} Query
 * @property {string} queryId
 * @property {string} state
 * @property {string} query
 * @property {{user: string, source?: string, catalog?: string, schema?: string}} session
 * @property {string[]} [resourceGroupId]
 * @property {Progress & QueryTimes} queryStats
 * @property {{name: string}} [errorCode]
 * @property {{message: string}} [failureInfo]
 * @property {Table[]} [inputs]
 * @property {Table} [output]
 * @property {Stage} [outputStage]
 */

/** @param {{state: string}} subject a query, stage or task */
export const isOver = ({ state }) => /^(FINISHED|FAILED|CANCELED)$/.test(state);

/** @param {Query} query */
export const stateOf = ({ state, errorCode }) => (errorCode?.name === "USER_CANCELED" ? "CANCELED" : state);

/**
 * @param {Stage | undefined} stage
 * @returns {Stage[]} it and all below it
 */
export const stagesFrom = (stage) => (stage ? [stage, ...stage.subStages.flatMap(stagesFrom)] : []);

/** @param {Stage} stage */
export const numberOf = ({ stageId }) => Number(stageId.split(".").at(-1));

/**
 * Its lines, without the numbers that tell columns of one name apart.
 * @param {Operator} operator
 */
export const detailOf = ({ detail, exchange }) =>
  (exchange === undefined ? detail : detail.replace(/ fragment (?=\d)/, " stage ")).replace(/('[^']*')|#\d+/g, "$1");

/**
 * Asks first, and tells of a refusal.
 * @param {Query} query
 */
export async function kill({ queryId, query, session }) {
  const question = h("p", {}, `It was started by ${session.user}, and will fail at once.`);
  if (!(await ask("Kill this query?", { label: "Kill", class: "danger" }, question, highlighted(query)))) return;
  try {
    await request(`v1/query/${queryId}/killed`, { method: "PUT", body: `Killed by ${identity.user} in the console` });
  } catch (error) {
    await ask(
      "The query was not killed",
      null,
      failure(isRefusal(error, 410) ? "It has ended already, or is committing." : messageOf(error)),
    );
  }
}
