// Finding out who the user is: by a password or a token, or by name where the server checks neither.
import { fill, h } from "./base/dom.js";
import { getWelcome, identity, Refusal, sleep, toBytes } from "./base/server.js";
import { recall, remember } from "./base/storage.js";
import { ask, button, failure, messageOf, segments } from "./base/widgets.js";

/** @import {Welcome} from "./base/server.js" */

const NAME_KEY = "user";

// A new tab gets the log-in from those that are open, and all sign out together.
const tabs = new BroadcastChannel(`stretto ${location.pathname}`);
let offered = "";
tabs.addEventListener("message", ({ data }) => {
  if (data.kind === "ask" && identity.user && identity.authorization) {
    tabs.postMessage({ kind: "offer", authorization: identity.authorization });
  } else if (data.kind === "offer") {
    offered = data.authorization;
  } else if (data.kind === "leave") {
    identity.authorization = "";
    location.reload();
  }
});

/** @param {import("./base/dom.js").Child[]} content */
function showCard(...content) {
  const form = h("form", "card login", h("img", { src: "icon.svg", alt: "" }), ...content);
  fill(document.body, h("main", "centred", form));
  return form;
}

/**
 * @param {string} label
 * @param {HTMLInputElement} input
 */
const field = (label, input) => h("label", {}, label, input);

/**
 * @param {string} challenges
 * @returns {Promise<Welcome>}
 */
function askForCredentials(challenges) {
  const kinds = [/Password/.test(challenges) && "Password", /Bearer/.test(challenges) && "Token"].filter(
    (k) => k !== false,
  );
  const user = h("input", { autocomplete: "username", autocapitalize: "none", required: true });
  const password = h("input", { type: "password", autocomplete: "current-password", required: true });
  const token = h("input", { type: "password", autocomplete: "off", required: true });
  const fields = h("div", "fields");
  const outcome = h("div");
  const submit = h("button", "primary", "Log in");
  const form = showCard(
    h("h1", {}, "Log in to Stretto"),
    kinds.length > 1 && segments("Log in with", kinds, kinds[0], showFields),
    fields,
    outcome,
    submit,
  );
  /** @param {string} kind */
  function showFields(kind) {
    fill(fields, ...(kind === "Token" ? [field("Token", token)] : [field("User", user), field("Password", password)]));
    fill(outcome);
    fields.querySelector("input")?.focus();
  }
  showFields(kinds[0]);
  return new Promise((resolve) =>
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      identity.authorization = token.isConnected
        ? `Bearer ${token.value.trim()}`
        : `Basic ${btoa(toBytes(`${user.value}:${password.value}`))}`;
      submit.disabled = true;
      await getWelcome().then(resolve, (error) => {
        identity.authorization = "";
        fill(outcome, failure(messageOf(error)));
        (token.isConnected ? token : password).select();
      });
      submit.disabled = false;
    }),
  );
}

/**
 * The first request has no credentials, so none is asked for by a server that would refuse them, as over plain HTTP.
 * @returns {Promise<Welcome>}
 */
async function enter() {
  try {
    return await getWelcome();
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 401)) {
      await new Promise((resolve) =>
        showCard(
          h("h1", {}, "The console cannot start"),
          failure(messageOf(error)),
          button({}, () => resolve(null), "Try again"),
        ),
      );
      return enter();
    }
    tabs.postMessage({ kind: "ask" });
    for (let waits = 0; waits < 10 && !offered; waits++) await sleep(25);
    [identity.authorization, offered] = [offered, ""];
    const askUser = () => askForCredentials(error.challenges);
    return identity.authorization ? getWelcome().catch(askUser) : askUser();
  }
}

/** Takes over the page until the server has let the user in. */
export async function logIn() {
  Object.assign(identity, { user: "", authorization: "", onRefused: () => {} });
  const welcome = await enter();
  identity.user = (welcome.authenticated ? null : recall(NAME_KEY)) ?? welcome.user ?? "console";
  return welcome;
}

export function signOut() {
  tabs.postMessage({ kind: "leave" });
  identity.authorization = "";
  location.reload();
}

export async function changeName() {
  const input = h("input", { value: identity.user, required: true, pattern: ".*\\S.*", autofocus: true });
  const advice = h("p", {}, "This server has no log-in, so it takes your word for who you are.");
  if (await ask("Change user", { label: "Change", class: "primary" }, advice, field("User", input))) {
    remember(NAME_KEY, input.value.trim());
    location.reload();
  }
}
