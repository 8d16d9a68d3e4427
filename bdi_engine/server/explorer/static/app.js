// The address says what is shown. A view has `load`, which reads, and `draw`; it is loaded again after each change.

import { approvalsView } from "./approvals.js";
import { advanceAges, empty, h, notify, pause, renew } from "./dom.js";
import { listView } from "./list.js";
import { startSearch } from "./search.js";
import { follow, greet, news, redeemTicket, server, signOut, tokenForm } from "./server.js";
import { sparqlView } from "./sparql.js";
import { thingView } from "./thing.js";
import { waitingView } from "./waiting.js";
import { giveWord } from "./words.js";

const VIEWS = { waiting: waitingView, approvals: approvalsView, list: listView, sparql: sparqlView };
const CONNECTION = { open: "Live", lost: "Not connected", refused: "Not signed in" };
const main = document.getElementById("view");
const connection = document.getElementById("connection");
let shown; // the address, the view, what it was drawn from, and what stops its loading
let refreshing = false;
let outdated = false;

function go(href) {
  if (new URL(href, location).href !== location.href) history.pushState(null, "", href);
  return show();
}

async function show() {
  const parameters = Object.fromEntries(new URLSearchParams(location.search));
  const name = parameters.thing ? "thing" : Object.hasOwn(VIEWS, parameters.view) ? parameters.view : "waiting";
  const view = (parameters.thing ? thingView : VIEWS[name])(parameters, go);
  const first = !shown;
  shown?.leaving.abort();
  const current = (shown = { view, leaving: new AbortController() });
  for (const link of document.querySelectorAll("header nav a")) link.ariaCurrent = link.dataset.view === name ? "page" : null;
  main.ariaBusy = "true";
  await draw(current);
  if (current !== shown) return;
  main.ariaBusy = null;
  if (!first && !main.contains(document.activeElement)) main.focus({ preventScroll: true });
  scrollTo(0, history.state?.scrolled ?? 0);
}

async function draw(current) {
  try {
    const data = await current.view.load(current.leaving.signal);
    const text = JSON.stringify(data);
    // Nothing moves under a pressed button or a slider that is being dragged.
    while (current.text && main.matches(":active")) await pause(100);
    if (current !== shown || text === current.text) return;
    const { title, content, unfinished } = current.view.draw(data);
    document.title = `${title} · bdi`;
    if (current.text) renew(main, content);
    else main.replaceChildren(content);
    current.text = text;
    if (unfinished) refresh();
  } catch (error) {
    if (current !== shown || (current.text && !error.status)) return; // the header says that the server is away
    current.text = null;
    if (error.status === 401 && main.querySelector("form.token")) return; // somebody may be typing
    main.replaceChildren(failure(error));
  }
}

function failure(error) {
  if (error.status === 401) {
    return h("div.empty", {}, h("h2", {}, "Sign in to see this agent"), tokenForm(""));
  }
  return empty("That cannot be shown", h("span", { role: "alert" }, error.message), h("br"), h("a", { href: "./" }, "Back to what waits"));
}

/** Changes can come many times a second. They are drawn one at a time, with a pause between. */
async function refresh() {
  outdated = true;
  if (refreshing) return;
  refreshing = true;
  while (outdated) {
    outdated = false;
    const began = Date.now();
    if (!shown.view.still || !shown.text) await draw(shown);
    await pause(Math.max(400, 2 * (Date.now() - began)));
  }
  refreshing = false;
}

async function introduce() {
  await greet().catch(() => {}); // the view reports it
  document.getElementById("agent").textContent = server.agent ?? "";
  const name = server.name ?? "the server's token";
  const holder = [h("span", { title: `Signed in as ${name}, who may ${server.right}` }, name, server.right === "read" && " (read only)"), h("button.quiet", { click: signOut }, "Sign out")];
  document.getElementById("who").replaceChildren(...(server.right ? holder : []));
}

const changed = () => news.dispatchEvent(new Event("change"));

function onEvent(name, data) {
  if (Object.hasOwn(CONNECTION, name)) {
    if (name === "refused" && shown.text) show(); // a new server has the port, and the view must ask for its token
    connection.className = name;
    connection.textContent = CONNECTION[name];
  }
  if (name === "open" || name === "refused") introduce().then(changed);
  if (name === "change") changed();
  if (name === "problem") notify(data.message, { bad: true });
}

function onClick(event) {
  const word = event.target.closest("button.word");
  if (word) return giveWord({ ...word.dataset });
  const link = event.target.closest("a[href]");
  if (!link || link.download || event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  if (link.matches(".skip")) return main.focus();
  history.replaceState({ scrolled: scrollY }, "");
  go(link.href);
}

function switchTheme() {
  const dark = (localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  localStorage.setItem("theme", (document.documentElement.style.colorScheme = dark ? "light" : "dark"));
}

const redeem = () => redeemTicket().catch((error) => notify(error.message, { bad: true }));

document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
document.getElementById("theme").addEventListener("click", switchTheme);
document.addEventListener("click", onClick);
setInterval(advanceAges, 250);
setInterval(() => shown?.view.timely && !document.hidden && refresh(), 30000); // no event tells that a source is silent
history.scrollRestoration = "manual";
addEventListener("popstate", () => redeem().then(introduce).then(show));
await redeem();
await introduce();
startSearch(go);
await show();
news.addEventListener("change", refresh);
follow(onEvent);
