// The desires counted by goal, status and obstacle, and over time. Each count is a link to its list.

import { address, badge, h } from "./dom.js";

const FEW_OBSTACLES = 6;
const ENDINGS = ["achieved", "failed", "dropped"];
const UNITS = { hour: "48 hours", day: "Month", week: "Year" };

export const number = (count) => count.toLocaleString("en");
export const listAddress = (filters) => address({ view: "list", ...filters });
export const total = (counts) => counts.reduce((sum, count) => sum + count.desires, 0);
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

function sized(node, share) {
  node.style.setProperty("--share", share);
  return node;
}

/** One tile for each status. `goals` has, for each goal and status, the counts by obstacle. */
export function tiles({ goals, statuses }) {
  return statuses.flatMap((status) => {
    const count = total(goals.flat(2).filter((each) => each.status === status));
    const link = h("a", { href: listAddress({ status }) }, h("b", {}, number(count)), " ", status.replace("-", " "));
    return count && status !== "retried" ? h(`li.is-${status}`, {}, link) : [];
  });
}

/** On a small screen, the counts push what needs a person out of sight. */
export function toWhatNeedsYou(count) {
  const click = () => document.querySelector(".glance ~ .queue")?.scrollIntoView();
  return h("button.needing", { type: "button", click }, `${number(count)} ${count === 1 ? "needs" : "need"} you ↓`);
}

export function countsByGoal(goals) {
  const parts = goals.map((statuses) => {
    const { goal, goal_iri } = statuses[0][0];
    const all = total(statuses.flat());
    const title = h("h3", {}, h("a", { href: listAddress({ goal: goal_iri }) }, goal));
    return [title, h("ul", {}, statuses.map((counts) => statusCounts(counts, all)))];
  });
  return h("section.panel.counts", {}, h("h2", {}, "By goal"), parts);
}

function statusCounts(counts, all) {
  const { goal_iri: goal, status } = counts[0];
  const line = (filters, count, ...words) =>
    h("a", { href: listAddress({ goal, status, ...filters }) }, h("b", {}, number(count)), " ", h("span", {}, words), sized(h("i"), count / all));
  if (counts.length === 1) return h(`li.is-${status}`, {}, line({}, counts[0].desires, badge(status), " ", counts[0].obstacle));
  const lines = counts.map(({ obstacle, desires }) => h("li", {}, line({ obstacle }, desires, obstacle)));
  const rest = lines.splice(lines.length > FEW_OBSTACLES + 1 ? FEW_OBSTACLES : lines.length);
  const more = rest.length > 0 && h("details", {}, h("summary", {}, `${rest.length} more obstacles`), h("ul", {}, rest));
  return h(`li.is-${status}`, {}, line({}, total(counts), badge(status)), h("ul", {}, lines), more);
}

export function chart({ unit, periods }, parameters) {
  const links = Object.entries(UNITS).map(([each, name]) => h("a", { href: address({ ...parameters, unit: each }), "aria-current": each === unit && "true" }, name));
  const ended = (period) => ENDINGS.reduce((sum, status) => sum + period[status], 0);
  const when = (period) => (unit === "week" ? `The week from ${period.name}` : period.name);

  const openBar = (period, most) => h("span", { title: `${when(period)}: ${number(period.open)} open` }, sized(h("i.open"), period.open / most));
  function endedBar(period, most) {
    const found = ENDINGS.filter((status) => period[status]);
    const title = `${when(period)}: ${found.map((status) => `${number(period[status])} ${status}`).join(", ")}`;
    const href = listAddress({ status: found.join(), from: period.from, to: period.to });
    return found.length ? h("a", { href, title, "aria-label": title }, found.map((status) => sized(h(`i.is-${status}`), period[status] / most))) : h("span");
  }
  function figure(caption, size, bar) {
    const most = Math.max(1, ...periods.map(size));
    const marks = [periods[0], periods[periods.length >> 1], periods.at(-1)].map(({ name }) => h("span", {}, name));
    const bars = h("div.bars", {}, periods.map((period) => bar(period, most)));
    return h("figure", {}, h("figcaption", {}, caption), h("small.most", {}, number(most)), bars, h("small.marks", {}, marks));
  }

  const keys = ENDINGS.filter((status) => periods.some((period) => period[status])).map((status) => h(`span.key.is-${status}`, {}, status));
  return h(
    "section.panel.trend",
    {},
    h("div.head", {}, h("h2", {}, "Over time"), h("nav", { "aria-label": "Span of the chart" }, links)),
    figure(`Open at the end of each ${unit}`, (period) => period.open, openBar),
    figure([h("span", {}, `Ended in each ${unit}`), keys], ended, endedBar),
  );
}
