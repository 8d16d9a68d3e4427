// The first page: what waits for a person, what waits for the world, and what was done last.

import { address, drawn, empty, h } from "./dom.js";
import { chart, countsByGoal, tiles, toWhatNeedsYou } from "./overview.js";
import { read } from "./server.js";

const FEW = 10;
const MOST = 500;

export function waitingView(parameters) {
  const limit = Number(parameters.limit) || FEW;
  return {
    timely: true,
    load: (signal) => read("waiting", { limit, unit: parameters.unit }, signal),
    draw({ overview, needing, sources, urgent, others, cut, latest, earlier }) {
      const calm = overview.goals.length
        ? empty("Nothing needs you", "Decisions, approvals and calls in doubt appear here as they arise.")
        : empty("No desires yet", "They form when what the agent believes meets a goal's condition. Give it data with ", h("code", {}, "bdi load FILE"), ".");
      const more = limit < MOST
        ? h("a.button", { href: address({ limit: Math.min(limit * 5, MOST) }) }, "Show more of each")
        : `This page shows ${MOST} of each kind at most. Each count leads to its whole list.`;
      const content = h(
        "div.bdi-picture",
        {},
        h("div.top", {}, h("h1", {}, "What waits"), needing > 0 && toWhatNeedsYou(needing), h("ul.totals", { "aria-label": "Desires" }, tiles(overview))),
        sources.map(drawn),
        overview.goals.length > 0 && h("div.glance", {}, countsByGoal(overview.goals), chart(overview, parameters)),
        urgent.length ? urgent.map(drawn) : !sources.length && calm,
        h(
          "div.columns",
          {},
          others.length > 0 && h("div", {}, others.map(drawn)),
          latest.length > 0 && h("section.queue.latest", {}, h("h2", {}, earlier ? `The latest ${latest.length} plans taken up` : "Plans taken up"), h("ol", {}, latest.map(drawn))),
        ),
        h("p", {}, cut && more),
      );
      return { title: "Waiting", content };
    },
  };
}
