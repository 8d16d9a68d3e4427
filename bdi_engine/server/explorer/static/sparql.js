// The SPARQL editor, with the competency questions beside it.

import { address, counted, field, h, notify, problem, save } from "./dom.js";
import { call, read, server } from "./server.js";

const FIRST_QUERY = `# Desires, what each is about, and how it stands. Prefixes that the agent knows need no PREFIX line.
SELECT ?desire ?thing ?goal ?status
WHERE {
    ?desire a bdi:Desire ; eng:about ?thing ; eng:goal ?goal ; eng:status ?status .
}
LIMIT 100`;
const MOST_ROWS = 500;
const LONGEST_ADDRESS = 8000;
const TOKENS =
  /(?<iri><[^<>\s]*>)|(?<text>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?<comment>#.*)|(?<variable>[?$]\w+)|(?<name>[\w-]*:[\w-]*)|(?<keyword>\b[A-Z][A-Z_]+\b)|\w+|[^]/g;

export function sparqlView(parameters) {
  const editor = h("textarea", { "aria-label": "SPARQL query", spellcheck: "false", autocapitalize: "off" });
  const colours = h("pre", { "aria-hidden": "true" });
  const scopes = { "": "world and record", world: "world", record: "record" };
  const options = {
    scope: h("select", {}, Object.entries(scopes).map(([value, name]) => h("option", { value, selected: value === parameters.scope }, name))),
    at: h("input", { value: parameters.at, placeholder: "now", size: 16 }),
    "known-at": h("input", { value: parameters["known-at"], placeholder: "now", size: 16 }),
  };
  const answer = h("div.answer");
  let running;

  function paint() {
    const tokens = [...editor.value.matchAll(TOKENS)].map((token) => {
      const kind = Object.keys(token.groups).find((name) => token.groups[name]);
      return kind ? h(`span.${kind}`, {}, token[0]) : token[0];
    });
    colours.replaceChildren(...tokens, "\n");
  }

  async function run({ remember = true } = {}) {
    const query = editor.value;
    const chosen = Object.fromEntries(Object.entries(options).map(([name, control]) => [name, control.value.trim()]));
    const href = address({ view: "sparql", query, ...chosen });
    if (remember && href.length < LONGEST_ADDRESS && href !== location.search) history.pushState(null, "", href);
    const headers = { "Content-Type": "application/sparql-query" };
    const ask = (Accept, signal) => call(`sparql${address(chosen)}`, { method: "POST", body: query, headers: { ...headers, Accept }, signal });
    running?.abort();
    const { signal } = (running = new AbortController());
    answer.replaceChildren(h("p.notes", {}, "Running…"));
    try {
      const response = await ask("text/turtle, application/sparql-results+json;q=0.9", signal);
      const isTurtle = response.headers.get("Content-Type").startsWith("text/turtle");
      answer.replaceChildren(...(isTurtle ? statements(await response.text()) : solutions(await response.json(), ask, query)));
      const warning = response.headers.get("Warning")?.match(/^199 bdi-engine (".*")$/);
      if (warning) answer.prepend(problem(new Error(JSON.parse(warning[1]))));
    } catch (error) {
      if (!signal.aborted) answer.replaceChildren(problem(error));
    }
  }

  function pose({ text }) {
    editor.value = text.trimEnd();
    paint();
    run();
  }

  editor.value = parameters.query ?? FIRST_QUERY;
  editor.addEventListener("input", paint);
  editor.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run());
  paint();
  return {
    still: true,
    load(signal) {
      signal.addEventListener("abort", () => running?.abort());
      return read("questions", {}, signal);
    },
    draw(questions) {
      if (parameters.query) run({ remember: false });
      const submit = (event) => {
        event.preventDefault();
        run();
      };
      const controls = [field("Scope", options.scope), field("True at", options.at), field("Known at", options["known-at"])];
      const button = h("button.primary", { "aria-keyshortcuts": "Control+Enter" }, "Run ", h("kbd", { "aria-hidden": "true" }, "Ctrl ↵"));
      const items = questions.map((question) =>
        h("li", {}, h("button.quiet", { type: "button", click: () => pose(question) }, h("small", {}, String(question.number)), question.wording)),
      );
      const content = h(
        "div.sparql",
        {},
        h("h1", {}, "SPARQL"),
        h("div", {}, h("div.editor", {}, colours, editor), h("form.inline", { submit }, button, controls), answer),
        h("aside", {}, h("h2", {}, "Competency questions"), h("ol", {}, items)),
      );
      return { title: "SPARQL", content };
    },
  };
}

function statements(turtle) {
  const download = h("button", { click: () => save(new Blob([turtle]), "answer.ttl") }, "Save as Turtle");
  const lines = turtle.trimEnd().split("\n");
  const note = lines.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${counted(lines.length, "line")}` : "Statements";
  return [h("p.notes", { role: "status" }, note, download), h("pre", {}, lines.slice(0, MOST_ROWS).join("\n").trim() || "None.")];
}

function solutions({ head, results, boolean }, ask, query) {
  if (!results) return [h("p.verdict", { role: "status" }, boolean ? "Yes" : "No")];
  const rows = results.bindings;
  if (!rows.length) return [h("p.notes", { role: "status" }, "No rows match.")];
  const download = () =>
    ask("text/csv").then(
      async (response) => save(await response.blob(), "answer.csv"),
      (error) => notify(error.message, { bad: true }),
    );
  const limited = [...query.matchAll(/\bLIMIT\s+(\d+)/gi)].some(([, limit]) => Number(limit) === rows.length);
  const count = [rows.length > MOST_ROWS && `The first ${MOST_ROWS} of `, counted(rows.length, "row"), limited && ". That is the query's LIMIT, so there may be more."];
  const table = h(
    "table",
    {},
    h("thead", {}, h("tr", {}, head.vars.map((name) => h("th", {}, name)))),
    h("tbody", {}, rows.slice(0, MOST_ROWS).map((row) => h("tr", {}, head.vars.map((name) => cell(Object.hasOwn(row, name) && row[name]))))),
  );
  return [h("p.notes", { role: "status" }, count, h("button", { click: download }, "Save as CSV")), h("div.table", { tabindex: 0 }, table)];
}

function cell(term) {
  if (term.type !== "uri") return h("td", { title: term.datatype ?? term["xml:lang"] }, term.type === "bnode" && "_:", term.value);
  const [prefix, base] = Object.entries(server.prefixes).find(([, base]) => term.value.startsWith(base)) ?? [];
  const name = term.value.match(/^urn:bdi:[0-9a-f]+:(.+)/)?.[1] ?? (base ? `${prefix}:${term.value.slice(base.length)}` : term.value);
  return h("td", {}, h("a", { href: address({ thing: term.value }), title: term.value }, name));
}
