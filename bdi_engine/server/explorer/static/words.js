// The dialog in which a person approves, rejects or otherwise answers. It shows all that the answer covers.

import { drawn, field, h, notify, problem } from "./dom.js";
import { post, read, server, tokenForm } from "./server.js";

const WORDS = {
  decide: ["Choose", "Choose the plan"],
  approve: ["Approve", "Approve this plan?", "The agent then makes these calls, on these values."],
  reject: ["Reject", "Reject this plan?", "The option is removed until these values change, and the choice is made again."],
  retry: ["Try again", "Try this again?", "No call that still stands is repeated."],
  "retry --again": ["Call a second time", "Make this call a second time?", "The first call stands and is not undone, so it may take effect twice."],
  "resolve --done": ["Record as done", "Did the call take effect?", "The agent then believes its effects, and does not call again."],
  "resolve --not-done": ["Record as not done", "Did the call have no effect?", "Check first: the agent may then make this call again."],
};
const CHANGED = "This changed while you were looking, so nothing was recorded. Read it again above.";

export function giveWord(word, given) {
  const body = h("div");
  const [, question] = WORDS[word.verb];
  const close = h("button.quiet.close", { type: "button", "aria-label": "Cancel", click: () => dialog.close() }, "✕");
  const title = h("h2", { id: "question" }, word.label ? `${question} “${word.label}”?` : question);
  const dialog = h("dialog", { "aria-labelledby": "question", close: () => dialog.remove() }, title, body, close);
  const fill = (content) => {
    body.replaceChildren(content);
    body.querySelector("input")?.focus({ preventScroll: true }); // a long list is read from its top
  };
  const ask = () => form(word, dialog, given).catch(problem).then(fill);
  document.body.append(dialog);
  dialog.showModal();
  if (server.may_write) ask();
  else fill(tokenForm("Only someone with the server's token can do this.", ask));
}

/** The answer carries the fingerprint of what the dialog shows, and the agent refuses it for anything else. */
async function form(pressed, dialog, given) {
  const { verb, desire, plan, results } = pressed;
  const [action, , consequence] = WORDS[verb];
  const [name, option] = verb.split(" ");
  const standing = h("div.standing");
  let seen, offer;
  const values = (results?.split(" ") ?? []).map((variable) => [variable, h("input", { required: true })]);
  const by = h("input", { required: true, value: localStorage.getItem("by"), autocomplete: "name" });
  const reason = h("input", { autocomplete: "off" });
  const fault = h("div");
  const confirm = h(option === "--again" ? "button.primary.risky" : "button.primary", {}, action);

  /** Show how the desire stands now, and return whether that has changed. */
  async function look() {
    const before = JSON.stringify([seen?.version, offer]);
    seen = await read("standing", { desire });
    offer = seen.buttons.find((button) => button.verb === verb && button.plan === plan && (button.results || undefined) === results);
    standing.replaceChildren(drawn(seen.picture));
    for (const folded of standing.querySelectorAll("details")) folded.open = true;
    confirm.hidden = !offer;
    return before !== JSON.stringify([seen.version, offer]);
  }

  async function submit(event) {
    event.preventDefault();
    if (!offer) return;
    confirm.disabled = true;
    try {
      // A plain retry has no fingerprint, and somebody else may have asked for one meanwhile.
      if (name === "retry" && (await look())) throw new Error(CHANGED);
      const word = { thing: desire, plan, by: by.value.trim(), reason: reason.value.trim() || undefined, fingerprint: offer.fingerprint || undefined };
      if (name === "retry") word.again = option === "--again";
      if (name === "resolve") word.done = option === "--done";
      if (values.length) word.results = Object.fromEntries(values.map(([variable, input]) => [variable, input.value.trim()]));
      const { message } = await post(name, word).catch(async (refusal) => {
        if (refusal.status === 400) await look();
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

  await look();
  if (!offer || offer.fingerprint !== (pressed.fingerprint ?? "")) fault.append(problem(new Error(CHANGED)));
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
