// Calls to the server, the token, and the stream of events.

import { address, field, h, pause, problem } from "./dom.js";

export const server = { prefixes: {} }; // with the `name` and `right` of whoever is signed in
export const news = new EventTarget(); // "change": something new can be read. "token": somebody has signed in or out.

// An app may mount several agents, each under a path of its own.
const TOKEN = `token${location.pathname.slice(0, -1)}`;

/** Throws an Error with a sentence to show, the `status` if there was an answer, and whether it `isRefusal`: nothing was done. */
export async function call(path, { headers, ...options } = {}) {
  const token = localStorage.getItem(TOKEN);
  let response;
  try {
    // Without credentials of its own, the browser does not ask for a password when /sparql refuses.
    response = await fetch(path, { ...options, credentials: "omit", headers: { ...headers, ...(token && { Authorization: `Bearer ${token}` }) } });
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  const isRefusal = Boolean(error) && response.status !== 500; // a proxy's own page tells nothing
  throw Object.assign(new Error(error ?? `The server answered ${response.status}.`), { status: response.status, isRefusal });
}

export async function read(name, parameters = {}, signal) {
  return (await call(`api/explorer/${name}${address(parameters)}`, { signal })).json();
}

export async function post(name, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return (await call(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body), signal })).json();
}

export async function greet() {
  try {
    Object.assign(server, await (await call("api/server")).json());
  } catch (error) {
    if (error.status === 401) Object.assign(server, { name: null, right: null, may_write: false });
    throw error;
  }
}

/** All tabs share what the server gives in exchange, which is worth nothing once the server has stopped. */
async function signIn(ticket) {
  localStorage.setItem(TOKEN, (await post("session", { ticket })).token);
  news.dispatchEvent(new Event("token"));
}

export function signOut() {
  localStorage.removeItem(TOKEN);
  news.dispatchEvent(new Event("token"));
}

addEventListener("storage", (event) => event.key === TOKEN && news.dispatchEvent(new Event("token")));

/** The link that the server prints has a ticket, which is good once. */
export async function redeemTicket() {
  const ticket = new URLSearchParams(location.hash.slice(1)).get("ticket");
  if (!ticket) return;
  history.replaceState(null, "", location.pathname + location.search);
  await signIn(ticket);
}

export function tokenForm(lead) {
  const input = h("input", { type: "password", required: true, autocomplete: "off", autofocus: true });
  const fault = h("div");
  async function submit(event) {
    event.preventDefault();
    try {
      await signIn(input.value.trim());
    } catch (error) {
      fault.replaceChildren(problem(error.status === 401 ? new Error("That is not this server's token, or it has been revoked.") : error));
    }
  }
  const how = ["Paste your token. Whoever runs the agent makes one with ", h("code", {}, "bdi token --for NAME"), "."];
  return h("form.token", { submit }, h("p", {}, lead, " ", how), field("Token", input), fault, h("button.primary", {}, "Sign in"));
}

/** Tell of each event, and of "open", "lost" and "refused". A hidden tab lets go: a browser has few connections to one server. */
export async function follow(tell) {
  let connection;
  document.addEventListener("visibilitychange", () => document.hidden && connection?.abort());
  news.addEventListener("token", () => connection?.abort());
  for (;;) {
    if (document.hidden) await new Promise((shown) => document.addEventListener("visibilitychange", shown, { once: true }));
    connection = new AbortController();
    let ending = "lost";
    try {
      const response = await call("api/events", { signal: connection.signal });
      tell("open");
      await relay(response.body.pipeThrough(new TextDecoderStream()).getReader(), tell);
    } catch (error) {
      if (error.name === "AbortError") continue;
      if (error.status === 401) ending = "refused";
    }
    tell(ending);
    await Promise.race([pause(2000), new Promise((ended) => connection.signal.addEventListener("abort", ended))]);
  }
}

async function relay(reader, tell) {
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const events = (rest + chunk.value).split(/\r?\n\r?\n/);
    rest = events.pop();
    for (const event of events) {
      const name = event.match(/^event: ?(.*)/m)?.[1];
      if (name) tell(name, JSON.parse(event.match(/^data: ?([^\r\n]*)/m)?.[1] ?? "null"));
    }
  }
}
