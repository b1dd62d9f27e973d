// Requests to the server, and who makes them.
// Every address is relative to the page, so the console works below any prefix and behind any balancer.

/**
 * @typedef {object} Welcome what /ui/api/session gives
 * @property {string} version
 * @property {boolean} authenticated
 * @property {string} [user]
 * @property {string} [catalog]
 * @property {string} [schema]
 * @property {string[]} coordinators
 */

/** The credentials live in this object alone: no cookie or storage holds them, so no other site can use them. */
export const identity = { user: "", authorization: "", onRefused: () => {} };

export class Refusal extends Error {
  /**
   * @param {Response} response
   * @param {string} text
   */
  constructor(response, text) {
    const isOurs = response.headers.get("Content-Type")?.startsWith("text/plain");
    super(isOurs && text ? text : `The server answered with status ${response.status}`);
    this.status = response.status;
    this.challenges = response.headers.get("WWW-Authenticate") ?? "";
  }
}

/**
 * @param {unknown} error
 * @param {number} status
 */
export const isRefusal = (error, status) => error instanceof Refusal && error.status === status;

/** @param {string} text becomes its UTF-8, a character for each byte, as headers and btoa() take it */
export const toBytes = (text) => Array.from(new TextEncoder().encode(text), (b) => String.fromCharCode(b)).join("");

/** @param {string} bytes */
export const fromBytes = (bytes) => new TextDecoder().decode(Uint8Array.from(bytes, (c) => c.charCodeAt(0)));

/**
 * Throws a Refusal for any status but success.
 * @param {string} path from the server's root, without the first slash
 * @param {Omit<RequestInit, "headers"> & {headers?: Record<string, string | undefined>}} [options]
 */
export async function request(path, options = {}) {
  const headers = new Headers({ "X-Requested-With": "stretto-console" });
  const named = { Authorization: identity.authorization, "X-Trino-User": identity.user, ...options.headers };
  for (const [name, value] of Object.entries(named)) if (value) headers.set(name, toBytes(value));
  const response = await fetch(`../${path}`, { ...options, headers, cache: "no-store" }).catch((error) => {
    throw options.signal?.aborted ? error : new Error("Cannot reach the server");
  });
  if (response.ok) return response;
  if (response.status === 401) identity.onRefused();
  throw new Refusal(response, await response.text());
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
export const getJson = async (path, signal) => (await request(path, { signal })).json();

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<Welcome>}
 */
export const getWelcome = (signal) => getJson("ui/api/session", signal);

/**
 * Each coordinator keeps its own queries and load, so all are asked. It throws only if none answers.
 * @template T
 * @param {AbortSignal} signal
 * @param {(path: string) => Promise<T>} fetchOne gets the start of the coordinator's paths
 */
export async function askCoordinators(signal, fetchOne) {
  const tags = (await getWelcome(signal)).coordinators.sort();
  const outcomes = await Promise.allSettled(tags.map((tag) => fetchOne(`ui/api/coordinator/${tag}`)));
  const answers = outcomes.flatMap((outcome) => (outcome.status === "fulfilled" ? [outcome.value] : []));
  if (answers.length === 0 && outcomes[0].status === "rejected") throw outcomes[0].reason;
  const silent = tags.length - answers.length;
  return { answers, warning: silent ? `${silent} of ${tags.length} coordinators did not answer.` : "" };
}

/** @param {number} millis */
export const sleep = (millis) => new Promise((resolve) => setTimeout(resolve, millis));

/**
 * Calls `step` until it gives false or the signal comes, but not while the page is hidden.
 * @param {AbortSignal} signal
 * @param {number} intervalMillis
 * @param {() => Promise<boolean>} step
 * @param {(error: unknown) => boolean} recover whether to go on after this error
 */
export async function poll(signal, intervalMillis, step, recover) {
  while (!signal.aborted && (await step().catch((error) => !signal.aborted && recover(error)))) {
    do await sleep(intervalMillis);
    while (document.hidden && !signal.aborted);
  }
}
