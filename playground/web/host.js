// Talks to the host. What the host has not confirmed stays in the browser, through a reload too.

const room = document.documentElement.dataset.room;
const unstored = new Map(); // where the browser allows no storage

export function stored(name) {
  if (unstored.has(name)) return JSON.parse(unstored.get(name));
  try {
    return JSON.parse(localStorage.getItem(`${name} ${room}`) ?? localStorage.getItem(name));
  } catch {
    return null;
  }
}

export function store(name, value) {
  try {
    localStorage.setItem(`${name} ${room}`, JSON.stringify(value));
  } catch {
    unstored.set(name, JSON.stringify(value));
  }
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export function say(text, trouble = false) {
  Object.assign(document.getElementById("status"), { textContent: text, className: trouble ? "trouble" : "" });
}

// Tries until the host answers. To send the same rating twice changes nothing.
export async function ask(what, body) {
  for (let tries = 0; ; tries++) {
    let response, reply;
    try {
      response = await fetch(what, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(what === "item" ? 60000 : 10000),
      });
      reply = await response.json();
    } catch {
      reply = null;
    }
    if (reply && response.ok) {
      if (tries && !Object.keys(waiting()).length) say("");
      return reply;
    }
    if (reply && [400, 413].includes(response.status)) throw new Error(reply.error);
    say(reply?.error ?? "No connection. Trying again…", true);
    await pause(Math.min(4000, 300 * 2 ** tries));
  }
}

const waiting = () => stored("waiting") ?? {};
export const unsent = (key, stamp) => waiting()[`${key} ${stamp}`] ?? { key, stamp, values: {} };

// Only what changed is kept, so that a page left open does not undo the work on another device.
export function keep(key, stamp, change) {
  const old = unsent(key, stamp);
  const rating = { ...old, ...change, values: { ...old.values, ...change.values } };
  store("waiting", { ...waiting(), [`${key} ${stamp}`]: rating });
}

async function sendAll(onSaved) {
  let refusal = "";
  for (let first; (first = Object.entries(waiting())[0]); ) {
    const [name, rating] = first;
    say("Saving…");
    try {
      onSaved(rating.key, await ask("rate", rating));
    } catch (error) {
      refusal = error.message;
    }
    const now = waiting();
    if (JSON.stringify(now[name]) === JSON.stringify(rating)) delete now[name];
    store("waiting", now);
    say(refusal ? `Not saved. ${refusal}` : "✓ Saved", Boolean(refusal));
  }
}

let sending = Promise.resolve();
export const send = (onSaved) => (sending = sending.then(() => sendAll(onSaved)));
