// The desires behind a count: a page of the report, with its filters. Also what a thing holds up.

import { address, badge, counted, empty, field, h, notify, problem, save } from "./dom.js";
import { capitalised, listAddress, number, total } from "./overview.js";
import { call, read } from "./server.js";

const FILTERS = ["goal", "status", "obstacle", "held_up_by", "name", "from", "to"];
const HEADINGS = { thing: "Thing", goal: "Goal", status: "Status", obstacle: "Reason", deadline: "Deadline", since: "Since" };

export function listView(parameters, go) {
  const filters = Object.fromEntries(FILTERS.map((name) => [name, parameters[name]]));
  const { sort = "formed", page } = parameters;
  const link = (changes) => listAddress({ ...filters, sort: parameters.sort, ...changes });

  function form(choices, holder) {
    const fits = (count, ...names) => names.every((name) => !filters[name] || [count[name], count[`${name}_iri`]].includes(filters[name]));
    const controls = {
      goal: select("goal", "All goals", choices.map((count) => [count.goal_iri, count.goal])),
      status: select("status", "Any status", [["open", "Open"], ...choices.map(({ status }) => [status, capitalised(status.replace("-", " "))])]),
      obstacle: select("obstacle", "Any reason", choices.filter((count) => count.obstacle && fits(count, "goal")).map(({ obstacle }) => [obstacle, capitalised(obstacle)])),
      name: h("input", { id: "name", value: filters.name, placeholder: "Any name", maxlength: 1000, size: 12 }),
      from: time("from"),
      to: time("to"),
    };
    function submit(event) {
      event.preventDefault();
      go(link(Object.fromEntries(Object.entries(controls).map(([name, control]) => [name, control.value.trim()]))));
    }
    for (const name of ["goal", "status", "obstacle"]) controls[name].addEventListener("change", submit);
    const labels = { goal: "Goal", status: "Status", obstacle: "Reason", name: "Thing", from: "Status since", to: "Up to" };
    return h(
      "form.filters",
      { submit },
      Object.entries(labels).map(([name, label]) => field(label, controls[name])),
      h("button", {}, "Filter"),
      (holder || FILTERS.some((name) => filters[name])) && h("a", { href: listAddress({}) }, "Clear"),
    );
  }

  function select(name, any, choices) {
    const options = new Map([["", any], ...choices]);
    if (filters[name] && !options.has(filters[name])) options.set(filters[name], filters[name].replaceAll(",", ", "));
    return h("select", { id: name }, [...options].map(([value, text]) => h("option", { value, selected: value === (filters[name] ?? "") }, text)));
  }

  function time(name) {
    return h("input", { id: name, value: filters[name], type: /^(\d{4}-\d\d-\d\d)?$/.test(filters[name] ?? "") ? "date" : "text" });
  }

  function heading(column) {
    const way = { [column]: "ascending", [`-${column}`]: "descending" }[sort];
    return h("th", { scope: "col", "aria-sort": way }, h("a", { href: link({ sort: sort === column ? `-${column}` : column }) }, HEADINGS[column]));
  }

  function pager({ page, pages, first, rows, total }) {
    const turn = (name, to) => (to >= 1 && to <= pages && to !== page ? h("a.button", { href: link({ page: to }) }, name) : null);
    const place = h("span", {}, `${number(first)} to ${number(first + rows.length - 1)} of ${number(total)}`);
    return pages > 1 && h("nav.pager", { "aria-label": "Pages" }, place, turn("First", 1), turn("Previous", page - 1), turn("Next", page + 1), turn("Last", pages));
  }

  async function download({ currentTarget: button }, format) {
    button.disabled = true;
    try {
      save(await (await call(`api/report${address({ ...filters, sort, format })}`)).blob(), `report.${format}`);
    } catch (error) {
      notify(error.message, { bad: true });
    }
    button.disabled = false;
  }

  return {
    load: (signal) => read("list", { ...filters, sort, page }, signal).catch((error) => (error.status === 400 ? { message: error.message } : Promise.reject(error))),
    draw(list) {
      const title = list.message ? "Desires" : counted(list.total, "desire") + (list.held_up_by ? ` held up by ${list.held_up_by}` : "");
      const saving = [["xlsx", "Save for Excel"], ["csv", "Save as CSV"]].map(([format, name]) => h("button", { type: "button", click: (event) => download(event, format) }, name));
      const found = () => (list.total ? [table(list.rows, heading), pager(list)] : empty("Nothing fits", "No desire passes these filters."));
      const content = h(
        "div.bdi-picture",
        {},
        h("div.top", {}, h("h1", {}, title), list.total > 0 && h("div.saving", {}, saving)),
        form(list.choices ?? [], list.held_up_by),
        list.message ? problem(list) : found(),
      );
      return { title, content };
    },
  };
}

/** The panel on a thing's page. */
export function heldUp({ counts, rows }, thing) {
  const links = counts.map(({ goal_iri: goal, status, obstacle, desires }) =>
    h("li", {}, h("a", { href: listAddress({ held_up_by: thing, goal, status, obstacle }) }, h("b", {}, number(desires)), ` because ${obstacle}`)),
  );
  const all = h("a", { href: listAddress({ held_up_by: thing, sort: "deadline" }) }, total(counts) > rows.length ? `List all ${number(total(counts))}` : "Open as a list");
  return h(
    "section.held-up",
    {},
    h("div.head", {}, h("h2", {}, `It holds up ${counted(total(counts), "desire")}`), all),
    counts.length > 1 && h("ul", {}, links),
    table(rows, (column) => h("th", { scope: "col" }, HEADINGS[column])),
  );
}

function table(rows, heading) {
  const columns = Object.keys(HEADINGS).filter((column) => column !== "deadline" || rows.some((row) => row.deadline));
  const note = (lead, text) => text && h("small", {}, lead, text);
  const cells = {
    thing: (row) => [h("a", { href: address({ thing: row.about }) }, row.thing || "Trace"), note("", row.label)],
    goal: (row) => row.goal,
    status: (row) => badge(row.status),
    obstacle: (row) => [
      row.reason,
      note("", [row.plan, row.decided_by !== "priority" && row.decided_by && `decided by ${row.decided_by}`, row.approvers && `approved by ${row.approvers}`].filter(Boolean).join(" · ")),
      note("Called ", row.calls),
    ],
    deadline: (row) => row.deadline,
    since: (row) => row.since,
  };
  const body = rows.map((row) => h("tr", {}, columns.map((column) => h(`td.${column}`, {}, cells[column](row)))));
  return h("table.desires", {}, h("thead", {}, h("tr", {}, columns.map(heading))), h("tbody", {}, body));
}
