// The events by which a page's modules hear of each other. Its state.js lists their names.

const events = new EventTarget();

export const emit = (name) => events.dispatchEvent(new Event(name));

export function on(names, listener) {
  for (const name of names.split(" ")) events.addEventListener(name, () => listener());
}
