// What all answers share: signing in, the name and reason, and never saying more of the outcome than is known.

import { field, h, notify, problem, refocus } from "./dom.js";
import { greet, news, post, server, tokenForm } from "./server.js";

const SENDING = "Your answer has been sent, and can no longer be cancelled. Waiting for the agent to record it…";
const LOST = "No reply came, so your answer may or may not be recorded. This will tell you once the server can be asked.";

/**
 * Open a dialog that shows `content`, and has `confirm` to send the answer.
 * `look(dialog)` reads how things stand, at first and after each change. `send(dialog, said)` gives the answer.
 */
export function answerDialog({ title, content, fields, confirm, look, send }) {
  const by = h("input", { required: true, value: localStorage.getItem("by"), autocomplete: "name" });
  const reason = h("input", { autocomplete: "off" });
  const [who, fault, signIn] = [h("div"), h("div"), h("div")];
  const asked = h("div.fields", { hidden: true }, fields, who, field("Reason (optional)", reason));
  const cancel = h("button", { type: "button", click: () => close() }, "Cancel");
  const form = h("form", { submit }, asked, fault, h("div.buttons", {}, cancel, confirm));
  const heading = h("h2", { id: "question", tabindex: -1, autofocus: true }, title);
  const element = h("dialog", { "aria-labelledby": "question" }, heading, content, signIn, form);
  const gone = new AbortController();
  let looking = Promise.resolve();
  let isSending, isQueued, mustClose, hasFailed;

  const dialog = {
    isOpen: false, // to an answer
    barred: "", // why this person may not give it
    lost: null, // what was said in an answer that got no reply
    tell(text) {
      if (fault.textContent !== text) fault.replaceChildren(text && problem(new Error(text)));
      hasFailed = false;
    },
    done(text) {
      notify(text);
      element.close();
    },
    async post(route, said) {
      try {
        return await post(route, said);
      } catch (error) {
        if (error.isRefusal) throw error;
        dialog.lost = said;
        throw new Error(LOST);
      }
    },
  };

  function draw() {
    const hindrance = server.may_write ? dialog.barred : server.name ? `${server.name} may only read.` : "Sign in to answer.";
    const mustSignIn = !server.may_write || (dialog.barred && !server.name);
    if (signIn.dataset.says !== hindrance) signIn.replaceChildren(mustSignIn ? tokenForm(hindrance) : hindrance && h("p.barred", {}, hindrance));
    signIn.dataset.says = hindrance;
    if (who.dataset.name !== String(server.name)) {
      who.replaceChildren(server.name ? h("p", {}, "The record will name you, ", h("b", {}, server.name), ".") : field("Your name, for the record", by));
    }
    who.dataset.name = server.name;
    confirm.hidden = asked.hidden = !dialog.isOpen || Boolean(hindrance);
    confirm.disabled = cancel.disabled = Boolean(isSending);
    cancel.textContent = confirm.hidden || dialog.lost ? "Close" : "Cancel";
    // A long list is read from its top.
    if (!element.querySelector(":is(input, button):focus")) element.querySelector("input:not([hidden] *)")?.focus({ preventScroll: true });
  }

  function update() {
    if (isQueued) return looking;
    isQueued = true;
    return (looking = looking.then(async () => {
      isQueued = false;
      if (isSending || !element.open) return;
      try {
        await greet();
        if (hasFailed) dialog.tell("");
        await look(dialog);
      } catch (error) {
        if (!dialog.lost && error.status !== 401) {
          dialog.tell(error.message);
          hasFailed = true;
        }
      }
      draw();
    }));
  }

  async function submit(event) {
    event.preventDefault();
    if (isSending || confirm.hidden) return;
    isSending = true;
    draw();
    fault.replaceChildren(h("p.notes", { role: "status" }, SENDING));
    if (!server.name) localStorage.setItem("by", by.value.trim());
    try {
      await send(dialog, { by: server.name ?? by.value.trim(), reason: reason.value.trim() || undefined });
    } catch (error) {
      dialog.tell(error.status === 401 ? "Nothing was recorded, since you are no longer signed in." : error.message);
      if (mustClose) notify(fault.textContent, { bad: true });
    }
    isSending = false;
    if (mustClose) element.close();
    update();
  }

  /** A dialog that closed while its answer is on the way would pass for a cancellation. */
  function close() {
    if (isSending) mustClose = true;
    else element.close();
  }

  const { signal } = gone;
  news.addEventListener("change", update, { signal });
  addEventListener("popstate", close, { signal });
  addEventListener("keydown", (event) => {
    // An Enter that is held down would go on to answer one after another.
    if ((event.key === "Escape" && isSending) || (event.key === "Enter" && event.repeat)) event.preventDefault();
  }, { signal });
  element.addEventListener("cancel", (event) => isSending && event.preventDefault());
  element.addEventListener("close", () => {
    gone.abort();
    element.remove();
    refocus();
    news.dispatchEvent(new Event("change"));
  });
  confirm.hidden = true;
  document.body.append(element);
  element.showModal();
  update();
}
