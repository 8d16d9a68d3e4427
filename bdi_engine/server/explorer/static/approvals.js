// All that a person can approve, as tables to tick, with the total of what is ticked.

import { answerDialog } from "./dialog.js";
import { address, counted, empty, h } from "./dom.js";
import { read, server } from "./server.js";

const keyOf = (row) => `${row.desire} ${row.fingerprint}`;
const rowsOf = ({ tables }) => tables.flatMap((table) => table.rows);

export function approvalsView() {
  let ticked; // at first all. What comes or changes later has not been read, so it is not ticked.

  return {
    load: (signal) => read("approvals", {}, signal),
    draw(list) {
      const rows = rowsOf(list);
      ticked ??= new Set(rows.map(keyOf));
      const chosen = () => rows.filter((row) => ticked.has(keyOf(row)));
      const boxes = [];
      const sum = h("div", { role: "status" });
      const button = h("button.primary", { id: "approve-ticked", click: () => approveAll(chosen()) });

      function box(some, label, id) {
        const change = () => {
          for (const row of some) ticked[input.checked ? "add" : "delete"](keyOf(row));
          count();
        };
        const input = h("input", { type: "checkbox", id, "aria-label": label, change });
        boxes.push([input, some]);
        return input;
      }

      function count() {
        for (const [input, some] of boxes) {
          input.checked = some.every((row) => ticked.has(keyOf(row)));
          input.indeterminate = !input.checked && some.some((row) => ticked.has(keyOf(row)));
        }
        const some = chosen();
        sum.replaceChildren(h("span", {}, `${some.length.toLocaleString("en")} of ${rows.length.toLocaleString("en")} ticked`), totals(some));
        button.textContent = `Approve ${some.length.toLocaleString("en")}…`;
        button.disabled = !some.length;
      }

      function table({ title, columns, rows }) {
        const numeric = columns.map((_, place) => rows.every(({ cells }) => cells[place].is_number));
        const cell = (tag, text, place) => h(numeric[place] ? `${tag}.number` : tag, {}, text);
        const hasNotes = rows.some(({ notes }) => notes.length);
        const line = (row) =>
          h(
            "tr",
            {},
            h("td", {}, box([row], row.name, row.desire)),
            h("th", { scope: "row" }, h("a", { href: address({ thing: row.desire }) }, row.name)),
            row.cells.map(({ text }, place) => cell("td", text, place)),
            hasNotes && h("td.remarks", {}, row.notes.join(" ")),
          );
        const head = h("tr", {}, h("td", {}, box(rows, `All of ${title}`)), h("th", {}, "For"), columns.map((name, place) => cell("th", name, place)), hasNotes && h("th", {}, "Notes"));
        return h("section", {}, h("h2", {}, title), h("div.table", { tabindex: 0 }, h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map(line)))));
      }

      const whose = server.name ? "somebody else" : "people with personal tokens";
      const rest = list.others > 0 && (list.has_more ? "More follow once these are answered." : `Not listed: ${list.others.toLocaleString("en")} that only ${whose} can approve, or that the agent is about to act on.`);
      const body = rows.length
        ? [list.tables.map(table), rest && h("p.notes", {}, rest), h("div.sum", {}, sum, button)]
        : empty("Nothing for you to approve", rest || "What needs your approval appears here as it arises.");
      count();
      return { title: "Approvals", content: h("div.approvals", {}, h("h1", {}, "To approve"), body) };
    },
  };
}

/** The dialog holds on to the rows as they were ticked. The agent refuses each that has changed since. */
function approveAll(rows) {
  const content = h("div.standing.many", {}, totals(rows), h("p", {}, rows.map((row) => h("span", {}, row.name))));
  let isOver;

  async function look(dialog) {
    dialog.isOpen = !isOver;
    if (!dialog.lost || isOver) return;
    const waiting = new Set(rowsOf(await read("approvals")).map(keyOf));
    const left = rows.filter((row) => waiting.has(keyOf(row))).length;
    if (left) dialog.tell(`No reply came, and ${left} of these still wait for you. It is safe to send them again.`);
    else dialog.done("No reply came, but none of these waits for your approval any longer.");
  }

  async function send(dialog, said) {
    const approvals = rows.map(({ desire, fingerprint }) => ({ thing: desire, fingerprint }));
    const { message, refused } = await dialog.post("approve-many", { ...said, approvals });
    if (!refused.length) return dialog.done(message);
    isOver = true;
    const names = new Map(rows.map((row) => [row.desire, row.name]));
    content.replaceChildren(h("ul", {}, refused.map(({ thing, error }) => h("li", {}, h("b", {}, names.get(thing)), `: ${error}`))));
    throw new Error(message);
  }

  const fields = h("p", {}, "Any whose values have changed since you ticked it is left out.");
  const number = rows.length.toLocaleString("en");
  answerDialog({ title: `Give ${counted(rows.length, "approval")}?`, content, fields, confirm: h("button.primary", {}, `Approve ${number}`), look, send });
}

function totals(rows) {
  const kinds = Map.groupBy(rows.flatMap((row) => row.totals), ({ action, name }) => `Total ${name}${action ? ` (${action})` : ""}`);
  const sums = (all) => [...Map.groupBy(all, ({ unit }) => unit ?? "")].sort().map(([unit, some]) => h("b", {}, `${added(some.map(({ sum }) => sum))} ${unit}`.trim()));
  return h("ul.amounts", {}, [...kinds].map(([kind, all]) => h("li", {}, h("span", {}, kind), sums(all))));
}

/** Add decimal texts exactly, which floating point would not. */
function added(numbers) {
  const parts = numbers.map((number) => number.split("."));
  const places = Math.max(...parts.map(([, fraction = ""]) => fraction.length));
  const sum = parts.reduce((total, [whole, fraction = ""]) => total + BigInt(whole + fraction.padEnd(places, "0")), 0n);
  const [size, unit] = [sum < 0n ? -sum : sum, 10n ** BigInt(places)];
  return `${sum < 0n ? "-" : ""}${(size / unit).toLocaleString("en")}${places ? `.${String(size % unit).padStart(places, "0")}` : ""}`;
}
