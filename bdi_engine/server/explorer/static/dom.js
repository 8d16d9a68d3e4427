// Nodes are only ever built one by one. No string is read as markup.

const SVG = new Set(["svg", "rect", "line"]);

/** `name` is a tag and its classes, as in "p.note". An attribute that is a function listens for that event. */
export function h(name, attributes = {}, ...content) {
  const [tag, ...classes] = name.split(".");
  const node = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...content.flat(Infinity).filter(Boolean));
  return node;
}

/** An element as the server sends it: [tag, attributes, children]. */
export function drawn(element) {
  return typeof element === "string" ? element : h(element[0], element[1], element[2].map(drawn));
}

export function address(parameters) {
  return `?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value))}`;
}

export const badge = (status) => h(`span.badge.is-${status}`, {}, status.replace("-", " "));
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const empty = (title, ...more) => h("div.empty", {}, h("h2", {}, title), h("p", {}, more));
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);
export const pause = (milliseconds) => new Promise((later) => setTimeout(later, milliseconds));
export const problem = (error) => h("p.problem", { role: "alert" }, error.message);

export function notify(text, { bad = false } = {}) {
  const notice = h(bad ? "p.problem" : "p", { click: () => notice.remove() }, text);
  const notices = document.getElementById("notices");
  notices.replaceChildren(...[...notices.children].slice(-2), notice);
  setTimeout(() => notice.remove(), bad ? 15000 : 6000);
}

/** Count on from the age of each call that is shown, since no event tells that time has passed. */
export function advanceAges() {
  for (const node of document.querySelectorAll(".age")) {
    const age = Number(node.dataset.seconds) + Math.floor((Date.now() - (node.drawnAt ??= Date.now())) / 1000);
    const parts = { day: age / 86400, hour: (age / 3600) % 24, minute: (age / 60) % 60, second: age % 60 };
    const said = Object.entries(parts).filter(([, number]) => number >= 1).map(([unit, number]) => counted(Math.floor(number), unit));
    if (said.length && node.textContent !== said.join(" ")) node.textContent = said.join(" ");
  }
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

let focused; // in the view, even while a dialog lies over it
document.querySelector("main").addEventListener("focusin", (event) => (focused = event.target));

export const refocus = () => (focused?.isConnected ? focused : document.querySelector("main")).focus({ preventScroll: true });

/** Put newer content in place of the old, keeping what was unfolded, typed and in focus. */
export function renew(place, content) {
  const [before, hadFocus] = [new Map(landmarks(place)), place.contains(document.activeElement)];
  place.replaceChildren(content);
  const after = new Map(landmarks(place));
  for (const [key, node] of after) {
    if (node.matches("summary") && before.has(key)) node.parentNode.open = before.get(key).parentNode.open;
    if (node.type === "text" && before.has(key)) node.value = before.get(key).value;
  }
  // What was in focus may be gone, as a button is once answered. Then the next of its kind follows, or else the nearest.
  const [keys, at] = [[...before.keys()], [...before.values()].indexOf(focused)];
  const near = at < 0 ? [] : [...keys.slice(at), ...keys.slice(0, at).reverse()].map((key) => after.get(key)).filter(Boolean);
  focused = near.find((node) => node.localName === focused.localName && node.textContent === focused.textContent) ?? near[0];
  if (hadFocus) refocus();
}

function landmarks(place) {
  const seen = new Map();
  return [...place.querySelectorAll("summary, a, button, input")].map((node) => {
    const name = [node.localName, node.id, node.dataset.desire, node.dataset.plan, node.getAttribute("href"), node.id ? "" : node.textContent].join();
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return [`${name} ${seen.get(name)}`, node];
  });
}
