// Builds the parts of the page. The only HTML taken from the host is its own drawing of Markdown.

export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

const written = (text) => make("p", { className: "written", dir: "auto" }, text);

function body(part, plain) {
  const images = (part.images ?? []).map((src) => src
    ? make("img", { src, alt: "An image in the conversation" })
    : make("p", { className: "absent" }, "[An image that is not in the log]"));
  if (part.role === "tool") {
    const line = make("summary", {}, part.line);
    return [make("details", { className: part.failed ? "tool failed" : "tool" }, line, written(part.text), ...images)];
  }
  return [plain ? written(part.text) : make("div", { className: "markdown", innerHTML: part.html }), ...images];
}

export const given = (parts, plain) => parts.map((part) => part.role === "tool"
  ? body(part)[0]
  : make("div", { className: `part ${part.role}` }, make("h2", {}, part.role), ...body(part, plain)));

export const answers = (all, plain) => all.map((parts, n) => make(
  "article",
  { className: "card answer" },
  make("h2", {}, all.length > 1 ? `Answer ${n + 1}` : "The answer to rate"),
  ...parts.flatMap((part) => body(part, plain)),
));

export function standards(item, open) {
  if (!item.standards.length) return [];
  const list = make("ul", {}, ...item.standards.map((text) => make("li", { dir: "auto" }, text)));
  const guidance = item.guidance.map((text) => make("p", { className: "quiet written", dir: "auto" }, text));
  return [make("details", { open }, make("summary", {}, "What to look for"), list, ...guidance)];
}

export function question(asked, choose, mark) {
  const buttons = asked.choices.map((choice) => make(
    "button",
    { className: choice.value === null ? "unsure" : "", onclick: () => choose(choice) },
    ...(choice.key.length === 1 ? [make("kbd", { ariaHidden: "true" }, choice.key)] : []),
    choice.words,
  ));
  const fields = make(
    "fieldset",
    {},
    make("legend", { dir: "auto" }, asked.text),
    ...(asked.guidance ? [make("p", { className: "quiet written", dir: "auto" }, asked.guidance)] : []),
    make("div", { className: asked.about === "grade" ? "choices many" : "choices" }, ...buttons),
  );
  fields.addEventListener("focusin", mark);
  return fields;
}

const STATES = { rated: "✓ Rated", unsure: "Can’t tell", begun: "Begun", left: "To do" };

export const row = ({ n, title, state }, open) => make("li", {}, make(
  "button",
  { onclick: open },
  make("span", { className: "quiet" }, n + 1),
  make("span", { className: "title", dir: "auto" }, title),
  make("span", { className: `state ${state}` }, STATES[state]),
));
