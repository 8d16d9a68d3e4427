// The dialog in which a person approves, rejects or otherwise answers one desire. It shows all that the answer covers.

import { answerDialog } from "./dialog.js";
import { drawn, field, h } from "./dom.js";
import { read } from "./server.js";

const WORDS = {
  decide: ["Choose", "Choose the plan"],
  approve: ["Approve", "Approve this plan?", "Once it is approved, the agent makes these calls, on these values."],
  reject: ["Reject", "Reject this plan?", "The option is removed until these values change, and the choice is made again."],
  retry: ["Try again", "Try this again?", "No call that still stands is repeated."],
  "retry --again": ["Act a second time", "Do this a second time?", "What was done is not undone, so it may take effect twice."],
  "resolve --done": ["Record as done", "Did the call take effect?", "The agent then believes its effects, and does not call again."],
  "resolve --not-done": ["Record as not done", "Did the call have no effect?", "Check first: if it did take effect, another call would repeat that."],
};
const CHANGED = "This changed while you were looking, so nothing was recorded. Read it again above.";

/** The answer carries the fingerprint of what the dialog shows, and the agent refuses it for anything else. */
export function giveWord(pressed) {
  const { verb, desire, plan, results, label, batch } = pressed;
  const [action, question, consequence] = WORDS[verb];
  const [name, option] = verb.split(" ");
  const standing = h("div.standing");
  const values = (results?.split(" ") ?? []).map((variable) => [variable, h("input", { required: true })]);
  const confirm = h(option === "--again" ? "button.primary.risky" : "button.primary", {}, action);
  const again = h("input", { type: "checkbox", change: () => (confirm.textContent = again.checked ? "Call again" : action) });
  let earlier; // the answers that it had when the dialog opened
  let offer, isOver;

  function show({ picture }) {
    standing.replaceChildren(drawn(picture));
    for (const folded of standing.querySelectorAll("details")) folded.open = true;
  }

  /** New values never slip under the button: they are shown only once an answer to the old ones has been refused. */
  async function look(dialog) {
    const now = await read("standing", { desire });
    const offered = now.buttons.find((button) => button.verb === verb && button.plan === plan && button.batch === batch);
    const isFirst = !earlier;
    earlier ??= now.answers.map(({ iri }) => iri);
    const since = now.answers.filter(({ iri }) => !earlier.includes(iri));
    const own = dialog.lost && since.find((answer) => answer.verb === name && answer.by === dialog.lost.by);
    if (own) return dialog.done(`It is recorded: ${own.text}`);
    const isSame = offered && offered.fingerprint === (offer ?? pressed).fingerprint;
    // Only an approval can take several people.
    isOver ||= since.some((answer) => !(isSame && answer.verb === "approve")) || (!offered && (isFirst || now.ended));
    if (isOver) {
      offer = undefined;
      show(now);
      dialog.tell(`This no longer waits for your answer. ${now.answers.at(-1)?.text ?? ""}`.trim());
    } else if (!offer || (isSame && since.length)) {
      if (isFirst && offered.fingerprint !== (pressed.fingerprint ?? "")) dialog.tell(CHANGED);
      offer = offered;
      show(now);
    }
    if (dialog.lost && !isOver) dialog.tell("No reply came, and your answer is not recorded so far. It is safe to send it again.");
    dialog.isOpen = Boolean(offer);
    dialog.barred = (!isOver && now.barred[name]) || "";
  }

  async function send(dialog, said) {
    // A plain retry has no fingerprint, and somebody else may have asked for one meanwhile.
    if (name === "retry") await look(dialog);
    if (isOver) return;
    const word = { ...said, thing: batch ?? desire, plan, fingerprint: offer.fingerprint || undefined };
    if (name === "retry") word.again = option === "--again";
    if (name === "resolve") Object.assign(word, { done: option === "--done", again: again.checked });
    if (values.length) word.results = Object.fromEntries(values.map(([variable, input]) => [variable, input.value.trim()]));
    try {
      dialog.done((await dialog.post(name, word)).message);
    } catch (error) {
      if (error.status === 400) offer = undefined;
      throw error;
    }
  }

  const fields = [
    batch && h("p.barred", {}, "This answers for every item of the batch that is still in doubt."),
    consequence && h("p", {}, consequence),
    values.map(([variable, input]) => field(`The ${variable} that it returned`, input)),
    option === "--not-done" && h("label.tick", {}, again, "Make the call again now. Otherwise the step fails."),
  ];
  answerDialog({ title: label ? `${question} “${label}”?` : question, content: standing, fields, confirm, look, send });
}
