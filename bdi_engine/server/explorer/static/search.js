// The search box: a combobox over the names and labels of things.

import { address, badge, h, pause } from "./dom.js";
import { read } from "./server.js";

export function startSearch(go) {
  const input = document.getElementById("search");
  const list = document.getElementById("found");
  let things = [];
  let chosen = 0;
  let asking;
  let answered = Promise.resolve();

  function open(items) {
    list.replaceChildren(...items);
    list.hidden = !items.length;
    input.ariaExpanded = String(!list.hidden);
    choose(0);
  }

  function close() {
    asking?.abort();
    things = [];
    open([]);
  }

  function choose(place) {
    chosen = (place + things.length) % things.length;
    things.forEach((_, each) => (list.children[each].ariaSelected = String(each === chosen)));
    input.setAttribute("aria-activedescendant", things.length ? `found-${chosen}` : "");
    if (things.length) list.children[chosen].scrollIntoView({ block: "nearest" });
  }

  function visit(thing) {
    input.value = "";
    input.blur();
    go(address({ thing: thing.iri }));
  }

  function option(thing, place) {
    const details = [...thing.kinds, thing.short].join(" · ");
    const attributes = { role: "option", id: `found-${place}`, click: () => visit(thing) };
    return h("li", attributes, h("span", {}, h("strong", {}, thing.name), h("small", {}, details)), thing.statuses.map(badge));
  }

  async function search(found) {
    asking?.abort();
    const text = input.value.trim();
    if (!text) return close();
    const { signal } = (asking = new AbortController());
    const remark = (words) => open([h("li.remark", { role: "alert" }, words)]);
    things = [];
    if (list.hidden) open([h("li.remark", {}, "Searching…")]);
    try {
      await pause(60);
      // A large store's names take some seconds to read. Until then the server tells what it has found so far.
      for (let complete = false, more; !complete; ) {
        const kept = things[chosen]?.iri;
        ({ things, complete, more } = await read("search", { text }, signal));
        if (!things.length && complete && !more) return remark(`No name, label or source has “${text}” in it.`);
        const cut = complete ? more && `Only the first ${things.length} are listed, and there may be more. Type more of the name.` : "Still reading the names…";
        open([...things.map(option), ...(cut ? [h("li.remark", {}, cut)] : [])]);
        choose(Math.max(things.findIndex(({ iri }) => iri === kept), 0));
        if (things.length) found();
      }
    } catch (error) {
      if (!signal.aborted) remark(error.message);
    }
  }

  const begin = () => (answered = new Promise((found) => search(found).then(found)));
  input.addEventListener("input", begin);
  input.addEventListener("focus", begin);
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      choose(chosen + step);
    } else if (event.key === "Escape") {
      input.blur();
    } else if (event.key === "Enter" && !event.isComposing) {
      await answered;
      if (things.length) visit(things[chosen]);
    }
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.closest("input:not([type=range]), textarea, dialog")) {
      event.preventDefault();
      input.focus();
    }
  });
  read("search").catch(() => {}); // has the server read the names before the first letter is typed
}
