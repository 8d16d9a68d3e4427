// A thing's beliefs along a time slider. It has a stop for each change, evenly spaced.

import { address, counted, empty, h } from "./dom.js";

const MOST = 1000;
const MOST_TRACKS = 8;
const RIVALS = "This property takes one value at a time. The store does not show that one of these had replaced the others then. ";
const ORIGINS = { load: "hue-source", effect: "hue-effect", inference: "hue-choice" };

export function slider({ moments, now, properties, older, cut, unfinished }, parameters) {
  if (!moments.length && unfinished) return h("p.notes", {}, "Reading its beliefs…");
  if (!moments.length) {
    return empty("No beliefs about it", "No source, effect or rule has said anything with this as its subject.");
  }
  const asked = Date.parse(parameters.at);
  const exact = moments.findIndex(({ at, change }) => at === parameters.at && String(change) === parameters.change);
  const start = exact >= 0 ? exact : Number.isNaN(asked) ? now : Math.max(moments.findLastIndex(({ at }) => Date.parse(at) <= asked), 0);
  const last = moments.length - 1;
  const range = h("input", { id: "time", type: "range", min: 0, max: last, value: start, "aria-label": "Time", disabled: !last });
  const time = h("strong");
  const until = h("small");
  const causes = h("div.causes");
  const rows = properties.map((property) => ({ ...property, values: h("div.values"), bars: bars(property.spans, moments.length) }));
  const board = h(
    "div.timeline",
    {},
    h(
      "div.axis",
      {},
      h("output", { for: "time" }, time, until, causes),
      h("div", {}, range, h("div.ends", {}, h("small", {}, moments[0].text), last > 0 && h("small", {}, moments[last].text))),
    ),
    rows.map((row) => h("div.property", {}, h("div.name", { title: row.iri }, row.name), row.values, row.bars)),
  );
  board.style.setProperty("--stops", moments.length);

  function move() {
    const place = range.valueAsNumber;
    board.style.setProperty("--place", place);
    const { text } = moments[place];
    const together = moments.filter((moment) => moment.text === text);
    const then = place === last ? "and from then on" : moments[place + 1].text !== text && `until ${moments[place + 1].text}`;
    time.textContent = text;
    until.textContent = [together.length > 1 && `change ${together.indexOf(moments[place]) + 1} of ${together.length} at this time`, then].filter(Boolean).join(", ");
    causes.replaceChildren(...moments[place].causes.map((cause) => h("a", { href: address({ thing: cause.iri }) }, cause.text)));
    range.ariaValueText = [text, until.textContent, causes.textContent].join(". ");
    for (const row of rows) {
      const holding = row.spans.filter((span) => span.from <= place && place < span.to);
      const fleeting = row.spans.filter((span) => span.from === place && span.to === place);
      const replaced = fleeting.length > 0 && h("small", {}, "Reported, but not believed: ", h("s", {}, fleeting.slice(-3).map((span) => span.text).join(", ")), fleeting.length > 3 && ` and ${fleeting.length - 3} more`);
      const rivals = row.functional && new Set(holding.map((span) => span.text)).size > 1 && h("small", {}, RIVALS);
      row.values.replaceChildren(h("div", {}, holding.length ? holding.map((span) => value(span, place)) : h("p.none", {}, "nothing"), rivals, replaced));
    }
  }

  range.addEventListener("input", move);
  range.addEventListener("change", () => {
    const { at, change } = range.valueAsNumber === now ? {} : moments[range.valueAsNumber];
    Object.assign(parameters, { at, change });
    history.replaceState(history.state, "", address(parameters));
  });
  move();
  const limit = Number(parameters.limit) || 100;
  const notes = [
    h("span.key.hue-source", {}, "loaded"),
    h("span.key.hue-effect", {}, "brought about"),
    h("span.key.hue-choice", {}, "concluded"),
    last ? `${counted(moments.length, "change")}, evenly spaced. ` : "All of this is from one change, so there is nothing to slide. ",
    unfinished && h("b", {}, "Still reading its older beliefs, so some values may be missing. "),
    cut && "Too much held at once, so some values are missing. ",
    older > 0 && `Left out: ${counted(older, "older belief")}. `,
    older > 0 && limit < MOST && h("a", { href: address({ ...parameters, limit: Math.min(limit * 4, MOST) }) }, "Go further back"),
  ];
  return [board, h("p.notes", {}, notes)];
}

function value(span, place) {
  const text = span.iri ? h("a", { href: address({ thing: span.iri }) }, span.text) : span.text;
  const source = h("a.origin", { href: address({ thing: span.belief }), title: span.source }, span.source);
  return h("p", {}, h("b", {}, text), place > 0 && span.from === place && h("span.badge.hue-desire", {}, span.difference ?? "new"), source);
}

/** Spans that overlap go on tracks of their own. Numbers with no room for their digits are shown by height. */
function bars(spans, stops) {
  const ends = [];
  const lasting = spans.filter((span) => span.to > span.from).sort((a, b) => a.from - b.from);
  const numbers = lasting.map((span) => Number(span.text));
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  const chart = high > low && lasting.length > 20;
  const placed = lasting.map((span) => {
    const track = [...ends, 0].findIndex((end) => end <= span.from);
    ends[track] = span.to;
    const roomy = !chart && (span.to - span.from) / stops > 0.04;
    const bar = h(`span.${ORIGINS[span.origin]}`, { title: span.text }, roomy && span.text);
    bar.classList.toggle("thin", !roomy);
    if (chart) bar.style.height = `${4 + (36 * (span.text - low)) / (high - low)}px`;
    bar.style.gridArea = `${track + 1} / ${span.from + 1} / auto / ${span.to + 1}`;
    return track < MOST_TRACKS && bar;
  });
  const undrawn = placed.filter((bar) => !bar).length;
  return h("div.tracks", { "aria-hidden": "true" }, placed, undrawn > 0 && h("small", {}, `${counted(undrawn, "more value")} not drawn`));
}
