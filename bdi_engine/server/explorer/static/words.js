// A person's word on a desire. It is given in a dialog that shows what it is about.

import { drawn, field, h, notify, problem } from "./dom.js";
import { post, read, server, tokenForm } from "./server.js";

const WORDS = {
  decide: ["Choose", "Choose the plan"],
  approve: ["Approve", "Approve this plan?", "The agent then makes these calls."],
  reject: ["Reject", "Reject this plan?", "The option is removed, and the choice is made again."],
  retry: ["Try again", "Try this again?", "It goes on after the last call that still stands."],
  "resolve --done": ["Record as done", "Did the call take effect?", "The agent then believes its effects, and does not call again."],
  "resolve --not-done": ["Record as not done", "Did the call have no effect?", "Check first: the agent may then make this call again."],
};

export function giveWord(word, given) {
  const body = h("div");
  const [, question] = WORDS[word.verb];
  const close = h("button.quiet.close", { type: "button", "aria-label": "Cancel", click: () => dialog.close() }, "✕");
  const title = h("h2", { id: "question" }, word.label ? `${question} “${word.label}”?` : question);
  const dialog = h("dialog", { "aria-labelledby": "question", close: () => dialog.remove() }, title, body, close);
  const fill = (content) => {
    body.replaceChildren(content);
    body.querySelector("input")?.focus();
  };
  const ask = () => form(word, dialog, given).catch(problem).then(fill);
  document.body.append(dialog);
  dialog.showModal();
  if (server.may_write) ask();
  else fill(tokenForm("Only someone with the server's token can do this.", ask));
}

async function form({ verb, desire, plan, results }, dialog, given) {
  const [action, , consequence] = WORDS[verb];
  const [name, outcome] = verb.split(" ");
  let seen = await read("standing", { desire });
  const standing = h("div.standing", {}, drawn(seen.picture));
  const values = (results?.split(" ") ?? []).map((variable) => [variable, h("input", { required: true })]);
  const by = h("input", { required: true, value: localStorage.getItem("by"), autocomplete: "name" });
  const reason = h("input", { autocomplete: "off" });
  const fault = h("div");
  const confirm = h("button.primary", {}, action);

  async function lookAgain() {
    const now = await read("standing", { desire });
    if (now.gist === seen.gist && now.fingerprint === seen.fingerprint) return;
    seen = now;
    standing.replaceChildren(drawn(seen.picture));
    throw new Error("This changed while you were looking, and nothing was recorded. Read it again above.");
  }

  async function submit(event) {
    event.preventDefault();
    confirm.disabled = true;
    try {
      // The agent lives on while the dialog is open.
      await lookAgain();
      const word = { thing: desire, plan, by: by.value.trim(), reason: reason.value.trim() || undefined };
      if (name === "approve") word.fingerprint = seen.fingerprint; // the agent itself refuses anything else
      if (outcome) word.done = outcome === "--done";
      if (values.length) word.results = Object.fromEntries(values.map(([variable, input]) => [variable, input.value.trim()]));
      const { message } = await post(name, word).catch(async (refusal) => {
        if (refusal.status === 400) await lookAgain();
        throw refusal;
      });
      localStorage.setItem("by", word.by);
      dialog.close();
      notify(message);
      given();
    } catch (error) {
      if (error.status === 401) server.may_write = false;
      fault.replaceChildren(problem(error));
      confirm.disabled = false;
    }
  }

  return h(
    "form",
    { submit },
    standing,
    consequence && h("p", {}, consequence),
    values.map(([variable, input]) => field(`The ${variable} that it returned`, input)),
    field("Your name, for the record", by),
    field("Reason (optional)", reason),
    fault,
    h("div.buttons", {}, h("button", { type: "button", click: () => dialog.close() }, "Cancel"), confirm),
  );
}
