// The SPARQL editor, with the competency questions beside it.

import { address, counted, field, h, problem, save } from "./dom.js";
import { post, read } from "./server.js";

const FIRST_QUERY = `# Desires, what each is about, and how it stands. Prefixes that the agent knows need no PREFIX line.
SELECT ?desire ?thing ?goal ?status
WHERE {
    ?desire a bdi:Desire ; eng:about ?thing ; eng:goal ?goal ; eng:status ?status .
}
LIMIT 100`;
const MOST_ROWS = 500;
const DRAFT = `draft${location.pathname}`; // what was typed in this tab and not run
const LONGEST_ADDRESS = 8000;
const TOKENS =
  /(?<iri><[^<>\s]*>)|(?<text>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?<comment>#.*)|(?<variable>[?$]\w+)|(?<name>[\w-]*:[\w-]*)|(?<keyword>\b[A-Z][A-Z_]+\b)|\w+|[^]/g;

export function sparqlView(parameters) {
  const editor = h("textarea", { "aria-label": "SPARQL query", spellcheck: "false", autocapitalize: "off" });
  const colours = h("pre", { "aria-hidden": "true" });
  const scopes = { "": "world and record", world: "world", record: "record" };
  const options = {
    scope: h("select", {}, Object.entries(scopes).map(([value, name]) => h("option", { value, selected: value === parameters.scope }, name))),
    at: h("input", { value: parameters.at, placeholder: "now", size: 18 }),
    "known-at": h("input", { value: parameters["known-at"], placeholder: "now", size: 18 }),
  };
  const answer = h("div.answer");
  const restore = h("button", { type: "button", click: () => write(sessionStorage.getItem(DRAFT)) }, "Back to your unrun query");
  let running;

  function paint() {
    const tokens = [...editor.value.matchAll(TOKENS)].map((token) => {
      const kind = Object.keys(token.groups).find((name) => token.groups[name]);
      return kind ? h(`span.${kind}`, {}, token[0]) : token[0];
    });
    colours.replaceChildren(...tokens, "\n");
    restore.hidden = [null, editor.value].includes(sessionStorage.getItem(DRAFT));
  }

  function write(text) {
    editor.value = text;
    paint();
  }

  async function run({ remember = true } = {}) {
    const query = editor.value;
    const chosen = Object.fromEntries(Object.entries(options).map(([name, control]) => [name, control.value.trim() || undefined]));
    const href = address({ view: "sparql", query, ...chosen });
    if (remember && href.length < LONGEST_ADDRESS && href !== location.search) history.pushState(null, "", href);
    if (href.length < LONGEST_ADDRESS && sessionStorage.getItem(DRAFT) === query) sessionStorage.removeItem(DRAFT); // the history has it
    running?.abort();
    const { signal } = (running = new AbortController());
    answer.replaceChildren(h("p.notes", {}, "Running…"));
    try {
      const found = await post("explorer/query", { query, ...chosen }, signal);
      const draw = { SELECT: solutions, ASK: verdict }[found.form] ?? statements;
      answer.replaceChildren(...found.warnings.map((message) => problem({ message })), ...draw(found));
    } catch (error) {
      if (!signal.aborted) answer.replaceChildren(problem(error));
    }
  }

  function pose({ text }) {
    write(text.trimEnd());
    run();
  }

  editor.addEventListener("input", () => {
    sessionStorage.setItem(DRAFT, editor.value);
    paint();
  });
  editor.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run());
  write(parameters.query ?? sessionStorage.getItem(DRAFT) ?? FIRST_QUERY);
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
        h("div", {}, h("div.editor", {}, colours, editor), h("form.inline", { submit }, button, controls, restore), answer),
        h("aside", {}, h("h2", {}, "Competency questions"), h("ol", {}, items)),
      );
      return { title: "SPARQL", content };
    },
  };
}

const verdict = ({ boolean }) => [h("p.verdict", { role: "status" }, boolean ? "Yes" : "No")];

function statements({ file: turtle }) {
  const download = h("button", { click: () => save(new Blob([turtle]), "answer.ttl") }, "Save as Turtle");
  const lines = turtle.trimEnd().split("\n");
  const note = lines.length > MOST_ROWS ? `The first ${MOST_ROWS} of ${counted(lines.length, "line")}` : "Statements";
  return [h("p.notes", { role: "status" }, note, download), h("pre", {}, lines.slice(0, MOST_ROWS).join("\n").trim() || "None.")];
}

function solutions({ variables, rows, count, limited, file }) {
  if (!count) return [h("p.notes", { role: "status" }, "No rows match.")];
  const download = () => save(new Blob(["\ufeff", file]), "answer.csv"); // the mark tells Excel that it is UTF-8
  const note = [count > rows.length && `The first ${rows.length} of `, counted(count, "row"), limited && ". That is the query's LIMIT, so there may be more."];
  const head = h("tr", {}, variables.map((name) => h("th", {}, name)));
  const table = h("table", {}, h("thead", {}, head), h("tbody", {}, rows.map((row) => h("tr", {}, row.map(cell)))));
  return [h("p.notes", { role: "status" }, note, h("button", { click: download }, "Save as CSV")), h("div.table", { tabindex: 0 }, table)];
}

function cell(term) {
  const { text, kind, label, iri } = term ?? {};
  const name = iri ? h("a", { href: address({ thing: iri }), title: iri }, label ?? text) : (label ?? text);
  return h("td", { title: kind || null }, name, label && [" ", h("small", {}, text)]);
}
