// One thing, under four tabs.

import { address, badge, drawn, empty, field, h, notify, problem, save } from "./dom.js";
import { heldUp } from "./list.js";
import { call, read } from "./server.js";
import { slider } from "./slider.js";

const TABS = { trace: "Trace", "why-not": "Why not", timeline: "Over time", workspaces: "Workspace" };

export function thingView(parameters, go) {
  const { thing, at, limit, group, text } = parameters;
  const tab = Object.hasOwn(TABS, parameters.view) ? parameters.view : "trace";
  const asked = { thing, ...{ "why-not": { at }, timeline: { limit }, workspaces: { group, text } }[tab] };

  let glance = tab === "timeline";

  function whyNot(picture) {
    const time = h("input", { id: "at", value: at, placeholder: "now, or 15 May 2026 09:00", size: 28 });
    const submit = (event) => {
      event.preventDefault();
      go(address({ thing, view: tab, at: time.value.trim() }));
    };
    const form = h("form.inline", { submit }, field("By what it believed at", time), h("button", {}, "Ask"));
    return [form, picture.message ? problem(picture) : drawn(picture)];
  }

  function lookCloser(groups) {
    const which = h("select", {}, groups.map((title, place) => h("option", { value: place + 1, selected: place + 1 === Number(group) }, title)));
    const words = h("input", { id: "text", value: text, placeholder: "words, or a test like amount > 500", size: 30 });
    const submit = (event) => {
      event.preventDefault();
      go(address({ thing, view: tab, group: which.value, text: words.value.trim() }));
    };
    return h("form.inline", { submit }, field("Look closer among", which), field("Look for", words), h("button", {}, "Look"));
  }

  const bodies = {
    trace: drawn,
    "why-not": whyNot,
    timeline: (timeline) => slider(timeline, parameters),
    workspaces: ({ parts, groups, found }) =>
      parts.length
        ? [groups.length > 0 && lookCloser(groups), [...found, ...parts].map(drawn)]
        : empty("No workspace", "One is gathered when a choice takes judgement, by a model or a person. None did for this."),
  };

  return {
    load(signal) {
      const badTime = (error) => (asked.at && error.status === 400 ? { message: error.message } : Promise.reject(error));
      const held = tab === "trace" && read("held-up", { thing }, signal);
      return Promise.all([read("thing", { thing }, signal), read(tab, { ...asked, glance }, signal).catch(badTime), held]);
    },
    // A question about a past time reads the whole store.
    still: Boolean(asked.at),
    draw([about, body, held]) {
      glance = false;
      const tabs = Object.entries(TABS).map(([view, name]) =>
        h("a", { href: address({ thing, view: view !== "trace" && view }), "aria-current": view === tab && "page" }, name),
      );
      const content = h(
        "div.bdi-picture",
        {},
        h(
          "div.top",
          {},
          h("h1", {}, about.name),
          h("p.about", { title: about.iri }, [...about.kinds, about.short].join(" · "), about.statuses.map(badge)),
          h("button", { type: "button", title: "The trace as one HTML file, to keep or to mail", click: () => download(about) }, "Save the trace"),
        ),
        h("nav.tabs", { "aria-label": "Views of this thing" }, tabs, tab !== "timeline" && h("small", {}, "Click a sentence for what the record holds of it")),
        held && heldUp(held, about.iri),
        bodies[tab](body),
      );
      return { title: `${about.name}: ${TABS[tab]}`, content, unfinished: body.unfinished };
    },
  };
}

async function download({ iri, short }) {
  try {
    const page = await call(`api/explain${address({ thing: iri, format: "html" })}`);
    save(await page.blob(), `${short.replace(/.*[:/#]|>/g, "") || "trace"}.html`);
  } catch (error) {
    notify(error.message, { bad: true });
  }
}
