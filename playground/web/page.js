"use strict";
// Text from the server is only ever set as textContent.

const $ = (id) => document.getElementById(id);
const stored = (name, otherwise) => JSON.parse(localStorage.getItem(name)) ?? otherwise;
const store = (name, value) => localStorage.setItem(name, JSON.stringify(value));
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// The key tells the server who this browser is. Nobody else can rate under its name.
const key = stored("key", crypto.getRandomValues(new Uint32Array(4)).join("-"));
store("key", key);

let rater, item, place = 0, busy = false, choosing = false;
// What the server has not confirmed stays in the browser, through a reload too.
const unsent = () => `unsent ${location.pathname}`;

function say(text, trouble = false) {
  $("status").textContent = text;
  $("status").className = trouble ? "trouble" : "";
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// Tries until the server answers. To send the same rating twice changes nothing.
async function ask(what, body) {
  for (let wait = 300; ; wait = Math.min(4000, wait * 2)) {
    let response, reply;
    try {
      response = await fetch(what, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ key, ...body }),
        signal: AbortSignal.timeout(10000),
      });
      reply = await response.json();
    } catch {
      reply = null;
    }
    if (reply && response.ok) return reply;
    if (reply && response.status < 429) throw new Error(reply.error);
    say(`${reply?.error ?? "No connection."} Trying again…`, true);
    await pause(wait);
  }
}

async function send() {
  const rating = stored(unsent(), null);
  if (!rating || !Object.keys(rating.values).length) return;
  say("Saving…");
  rater = await ask("rate", rating);
  if (localStorage.getItem(unsent()) !== JSON.stringify(rating)) return send();
  localStorage.removeItem(unsent());
  say("✓ Saved");
}

function keep() {
  store(unsent(), { n: place, values: item.values, note: $("note").value });
}

function show(section) {
  for (const id of ["join", "item", "done"]) $(id).hidden = id !== section;
  $("back").hidden = section === "join" || place === 0;
  $("next").hidden = section !== "item";
  $("progress").hidden = section === "join";
  if (section === "join") return $("name").focus();
  Object.assign($("progress"), { max: rater.total, value: rater.done.length });
  $("place").textContent = rater.name + (section === "item" ? ` · ${place + 1} of ${rater.total}` : "");
}

function drawQuestions() {
  $("questions").replaceChildren(...item.questions.map((question) => {
    const buttons = question.choices.map((choice) => make(
      "button",
      {
        ariaPressed: String(item.values[question.about] === choice.value),
        onclick: () => choose(question, choice),
      },
      ...(choice.key.length === 1 ? [make("kbd", {}, choice.key)] : []),
      choice.words,
    ));
    const choices = make("div", { className: buttons.length > 2 ? "choices many" : "choices" }, ...buttons);
    return make("fieldset", {}, make("legend", {}, question.text), choices);
  }));
}

async function go(n) {
  await send();
  if (n >= rater.total) {
    [place, item] = [rater.total, null];
    const skipped = rater.total - rater.done.length;
    $("thanks").textContent = `You rated ${rater.done.length} of ${rater.total}, and that is saved.`
      + (skipped ? " Go back to rate the rest." : " You may close this page.");
    return show("done");
  }
  [item, place] = [await ask("item", { n }), n];
  if ($("status").className) say("");
  $("given").replaceChildren(...item.given.map(([name, text]) => make(
    "div", { className: `part ${name}` }, make("h2", {}, name), make("p", { dir: "auto" }, text),
  )));
  $("answer").textContent = item.answer || "(empty)";
  const kept = stored(unsent(), {});
  $("note").value = kept.n === n ? kept.note : item.note;
  drawQuestions();
  show("item");
  scrollTo(0, 0);
}

// One thing at a time, so that a double tap does not rate the next answer unread. A choice that
// comes while an earlier one is being saved goes out after it.
async function step(work) {
  if (busy) return;
  busy = true;
  try {
    await work();
  } catch (error) {
    say(error.message, true);
  } finally {
    busy = false;
  }
}

function choose(question, choice) {
  if (busy && !choosing) return;
  const isNew = !(question.about in item.values) || !item.questions[1];
  item.values[question.about] = choice.value;
  keep();
  drawQuestions();
  step(async () => {
    choosing = true;
    await send().finally(() => (choosing = false));
    if (isNew && item.questions.every((each) => each.about in item.values)) {
      await pause(250);
      await go(place + 1);
    }
  });
}

async function join(name) {
  rater = await ask("join", { name });
  if (!rater.name) return show("join");
  say("");
  await send();
  let first = 0;
  while (rater.done.includes(first)) first++;
  await go(first);
}

$("join").onsubmit = (event) => {
  event.preventDefault();
  step(() => join($("name").value));
};
$("note").oninput = keep;
$("back").onclick = () => step(() => go(Math.max(0, place - 1)));
$("next").onclick = () => step(() => go(place + 1));
addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, textarea");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || !rater?.name || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "ArrowLeft") return $("back").click();
  if (!item) return;
  if (event.key === "ArrowRight") return $("next").click();
  const question = item.questions.find((each) => !(each.about in item.values)) ?? item.questions[0];
  const choice = question.choices.find((each) => each.key === event.key.toLowerCase());
  if (choice) choose(question, choice);
});
step(() => join(""));
