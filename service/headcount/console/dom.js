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
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** As `fill`, but content that is equal stays, and with it a selection or a click that is under way. */
export function refill(element, ...children) {
  const next = fill(element.cloneNode(), children);
  return next.isEqualNode(element) ? element : fill(element, [...next.childNodes]);
}

/**
 * Gives a function that shows a list in `root`, with one lasting element for each `key`.
 * `make(item, signal)` gives the element and a function that updates it. The signal aborts when it goes.
 */
export function keyed(root, make, signal) {
  let rows = new Map();
  signal?.addEventListener("abort", () => rows.forEach((row) => row.life.abort()));
  return (items, key = (item) => item.id) => {
    const before = rows;
    rows = new Map();
    for (const item of items) {
      const life = new AbortController();
      const row = before.get(key(item)) ?? { life, parts: make(item, life.signal) };
      rows.set(key(item), row);
      row.parts[1](item);
    }
    before.forEach((row, id) => rows.has(id) || row.life.abort());
    const elements = [...rows.values()].map((row) => row.parts[0]);
    if (elements.length !== root.children.length || elements.some((each, n) => each !== root.children[n])) fill(root, elements);
  };
}

export const button = (text, onclick, kind = "") => h(`button${kind}`, { type: "button", onclick }, text);

export const link = (text, href, kind = "") => h(`a${kind}`, { href }, text);

export const status = (word) => h(`span.status.${word}`, word);

export const notice = (kind, ...text) => h(`p.notice.${kind}`, text);

export const heading = (text, ...beside) => h(".row", h("h2.grow", text), beside);

/** A large figure with its unit. One that is not known is a dash. */
export const figure = (value, unit, kind = "") => h(`.figure${kind}`, h("span.count", value?.toLocaleString() ?? "–"), h("span.quiet", unit));

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
