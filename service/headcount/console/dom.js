// Builds elements. Text only ever becomes text nodes, so no name can turn into mark-up.

/** `what` is a tag and its classes, as "a.card". A plain object first among `parts` sets properties. */
export function h(what, ...parts) {
  const [tag, ...classes] = what.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes);
  if (parts[0]?.constructor === Object) Object.assign(element, parts.shift());
  return fill(element, ...parts);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const button = (text, onclick, kind = "") =>
  h(`button${kind}`, { type: "button", onclick }, text);

export const field = (label, name, properties = {}) =>
  h("label", label, h("input", { name, autocomplete: "off", ...properties }));

export const number = (label, name, properties = {}) =>
  field(label, name, { type: "number", step: "any", min: 0, ...properties });

export const check = (label, properties) =>
  h("label.check", h("input", { type: "checkbox", ...properties }), label);

/** `options` holds [value, text] pairs. */
export function choice(label, name, options, chosen) {
  const list = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  return h("label", label, h("select", { name, ariaLabel: label }, list));
}

/** Hands `submit` the values, with null for an empty one, and shows what it throws. */
export function form(parts, submit) {
  const problem = h("p.problem", { role: "alert" });
  const element = h("form", parts, problem);
  element.onsubmit = async (event) => {
    event.preventDefault();
    const values = [...new FormData(element)].map(([name, value]) => [name, value || null]);
    await attempt(problem, () => submit(Object.fromEntries(values), event.submitter), event.submitter);
  };
  return element;
}

export async function attempt(problem, action, trigger) {
  problem.textContent = "";
  if (trigger) trigger.disabled = true;
  try {
    await action();
  } catch (error) {
    problem.textContent = error.message;
  }
  if (trigger) trigger.disabled = false;
}

export const title = (item) => item.name || item.id;

export const status = (word) => h(`span.status.${word}`, word);

export function duration(seconds) {
  const whole = Math.round(seconds);
  return whole < 90 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

/** Makes an id of a name, which differs from those of `taken`. */
export function idFor(name, fallback, taken) {
  const plain = (name ?? "").normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "");
  const stem = plain.match(/[a-z0-9]+/g)?.join("-").slice(0, 56) ?? fallback;
  let id = stem;
  for (let count = 2; taken.some((each) => each.id === id); count++) id = `${stem}-${count}`;
  return id;
}
