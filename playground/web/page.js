// Who is rating, where they are, and what a tap or a key does.

import * as draw from "./draw.js";
import { ask, keep, pause, say, send, store, stored, unsent } from "./host.js";

const $ = (id) => document.getElementById(id);
// Milliseconds: a choice is shown, and then the next answer takes none, since that is a double tap.
const SHOWN = 300, UNREAD = 800;

let key, rater, item, section;
let place = null, marked = 0; // the answer, and the question that a key answers
let trail = []; // where the work is shared: this rater's answers, in their order
let moves = 0, unread = false, thanked = false;

function newKey() {
  const letters = "abcdefghjkmnpqrstuvwxyz23456789";
  const random = [...crypto.getRandomValues(new Uint32Array(16))];
  return asKey(random.map((n) => letters[n % letters.length]).join(""));
}

function asKey(typed) {
  const code = typed.split("#").pop().toLowerCase(), bare = code.replace(/[\s-]/g, "");
  return bare.length === 16 ? bare.match(/.{4}/g).join("-") : code.trim();
}

const save = () => send((whose, progress) => whose === key && drawProgress(progress));

function drawProgress(progress) {
  rater = progress;
  const { done, shared, total } = rater;
  Object.assign($("progress"), { max: total, value: shared ? shared.covered : done.length });
  $("count").textContent = shared
    ? `You ${done.length} · all ${shared.covered} of ${total}`
    : `${done.length} of ${total} done`;
  $("rater").textContent = $("leaver").textContent = rater.name;
}

const earlier = () => (rater.shared ? trail[trail.indexOf(place) - 1] : place ? place - 1 : undefined);
const later = () => (rater.shared ? trail[trail.indexOf(place) + 1] : place + 1 < rater.total ? place + 1 : undefined);

function show(name) {
  section = name;
  for (const id of ["join", "item", "overview", "leaving"]) $(id).hidden = id !== name;
  $("who").hidden = $("tools").hidden = name === "join";
  $("back").hidden = name === "item" ? earlier() === undefined : name !== "overview" || place === null;
  $("next").hidden = name !== "item";
  for (const code of document.querySelectorAll(".code")) code.textContent = key;
  $("link").value = `${location.origin}${location.pathname}#${key}`;
  (name === "join" ? $("name") : $(name).querySelector("h1")).focus({ preventScroll: true });
  scrollTo(0, 0);
}

const isComplete = () => item.questions.every((each) => each.about in item.values);

function drawChoices() {
  item.questions.forEach((question, n) => {
    const fields = $("questions").children[n];
    fields.ariaCurrent = n === marked && item.questions.length > 1 ? "true" : null;
    fields.querySelectorAll("button").forEach((button, k) => {
      button.ariaPressed = String(item.values[question.about] === question.choices[k].value);
      button.ariaDisabled = String(unread);
    });
  });
  $("next").className = isComplete() ? "primary" : "";
}

function drawTexts() {
  $("given").replaceChildren(...draw.given(item.given, $("plain").checked));
  $("answers").replaceChildren(...draw.answers(item.answers, $("plain").checked));
}

function mark(n, scroll = false) {
  marked = Math.max(0, Math.min(n, item.questions.length - 1));
  drawChoices();
  if (scroll) $("questions").children[marked].scrollIntoView({ block: "nearest" });
}

// Each move first sends what waits. A later move, or typing a note, calls an earlier one off.
async function move(work) {
  const mine = ++moves;
  const request = async (what, body) => {
    const reply = await ask(what, { key, ...body });
    if (mine !== moves) throw null;
    return reply;
  };
  try {
    await save();
    if (mine === moves) await work(request);
  } catch (error) {
    if (error) say(error.message, true);
  }
}

async function open(request, n, afterChoice = false) {
  const fresh = await request("item", { n });
  save();
  const kept = unsent(key, fresh.stamp), several = fresh.questions.length > 1;
  [item, place, unread] = [{ ...fresh, values: { ...fresh.values, ...kept.values } }, n, afterChoice];
  if (!trail.includes(n)) trail.push(n);
  $("place").textContent = `${item.answers[1] ? "Pair" : "Answer"} ${n + 1} of ${rater.total}`;
  $("note").value = kept.note ?? item.note;
  $("keys").textContent = `← → go to another answer.${several ? " ↑ ↓ go to another question." : ""} w writes a note, and esc leaves it. u goes to the next unrated answer.`;
  drawTexts();
  $("standards").replaceChildren(...draw.standards(item, $("standards").firstChild?.open ?? true));
  $("questions").replaceChildren(...item.questions.map((question, k) =>
    draw.question(question, (choice) => choose(k, choice), () => mark(k))));
  mark(item.questions.findIndex((each) => !(each.about in item.values)));
  show("item");
  const opened = item;
  if (afterChoice) await pause(UNREAD);
  if (item !== opened) return;
  unread = false;
  drawChoices();
}

async function overview(request) {
  const reply = await request("overview");
  drawProgress(reply.rater);
  const { done, shared, total } = rater, left = total - done.length;
  $("heading").textContent = !left || shared?.enough ? "Thank you" : "Overview";
  $("thanks").textContent = `You rated ${done.length} of ${total}, and that is saved. ` + (
    !left ? "You may close this page."
    : shared?.enough ? "Every answer now has a rating. You may stop, or give more second opinions."
    : shared ? `The work is shared: ${total - shared.covered} still need a rating from someone.`
    : `${left} to go.`);
  $("unrated").hidden = !left;
  $("rows").replaceChildren(...reply.rows.map((row) => draw.row(row, () => move((r) => open(r, row.n)))));
  show("overview");
}

async function unrated(request, after, afterChoice = false) {
  const reply = await request("next", { after });
  drawProgress(reply.rater);
  const enough = afterChoice && rater.shared?.enough && !thanked;
  thanked ||= enough;
  await (reply.n === null || enough ? overview(request) : open(request, reply.n, afterChoice));
}

async function choose(n, choice) {
  if (unread) return;
  const { about } = item.questions[n], isNew = !(about in item.values), at = moves;
  item.values[about] = choice.value;
  keep(key, item.stamp, { values: { [about]: choice.value } });
  mark(n + 1);
  save();
  // With several questions the rater goes on by hand, so that the last one can be corrected.
  if (!isNew || item.questions.length > 1) return;
  await pause(SHOWN);
  if (at === moves) move((request) => unrated(request, place, true));
}

function forward(request) {
  if (later() !== undefined) return open(request, later());
  return rater.shared ? unrated(request, place, isComplete()) : overview(request);
}

async function enter(request, body) {
  const progress = await request("join", body);
  if (!progress.name) return false;
  key = body.key ?? key;
  store("key", key);
  drawProgress(progress);
  [trail, place, thanked] = [progress.shared?.own ?? [], null, false];
  if (section === "join") say("");
  await unrated(request, null);
  return true;
}

async function enterByCode(request, typed) {
  const code = asKey(typed);
  if (code.length >= 8 && code.length <= 100 && await enter(request, { key: code })) return true;
  say("Nobody here has that code.", true);
  return false;
}

function start() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  move(async (request) => (code && await enterByCode(request, code)) || await enter(request, {}) || show("join"));
}

function onSubmit(form, work) {
  $(form).onsubmit = (event) => {
    event.preventDefault();
    move(work);
  };
}

onSubmit("by-name", (request) => enter(request, { name: $("name").value }));
onSubmit("by-code", (request) => enterByCode(request, $("code").value));
$("note").oninput = () => {
  moves++;
  keep(key, item.stamp, { note: $("note").value });
  if (!$("status").className) say("");
};
$("note").onblur = document.onvisibilitychange = save;
$("plain").onchange = drawTexts;
$("link").onfocus = () => $("link").select();
$("back").onclick = () => move((request) => open(request, (section === "item" ? earlier() : null) ?? place));
$("next").onclick = () => move(forward);
$("list").onclick = $("stay").onclick = () => move(overview);
$("unrated").onclick = () => move((request) => unrated(request, null));
$("leave").onclick = () => {
  moves++;
  show("leaving");
};
$("anew").onclick = () => {
  store("key", (key = newKey()));
  $("name").value = $("code").value = "";
  show("join");
};
addEventListener("hashchange", start);
addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), textarea");
  if (typing && event.key === "Escape") event.target.blur();
  if (typing || section !== "item" || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.startsWith("Arrow") && event.target.matches("pre, .wide")) return; // these scroll
  const several = item.questions.length > 1, pressed = event.key.toLowerCase();
  const choice = item.questions[marked].choices.find((each) => each.key === pressed);
  const action = choice ? () => (choose(marked, choice), several && mark(marked, true)) : {
    arrowleft: () => $("back").hidden || $("back").click(),
    arrowright: () => $("next").click(),
    arrowup: several && (() => mark(marked - 1, true)),
    arrowdown: several && (() => mark(marked + 1, true)),
    u: () => move((request) => unrated(request, place)),
    w: () => $("note").focus(),
  }[pressed];
  if (!action) return;
  event.preventDefault();
  action();
});

store("key", (key = stored("key") ?? newKey()));
start();
