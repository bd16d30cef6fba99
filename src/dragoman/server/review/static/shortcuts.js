// Names the keys, and tells which of them was pressed.
import { element } from "../../web/static/dom.js";

// On a Mac, Option with a letter types a character, and Control with an arrow is the system's.
const IS_MAC = /Mac|iP/.test(navigator.platform);
const ARROWS = { ArrowDown: "↓", ArrowUp: "↑" };

const takesControl = (key) => IS_MAC && !Object.values(ARROWS).includes(key);

// `key` is a capital, a digit or an arrow, which goes with the modifier, or else a key's full name.
export function keyCap(key) {
  const modifier = takesControl(key) ? "Ctrl" : IS_MAC ? "Option" : "Alt";
  return element("kbd", {}, key.length > 1 ? key : `${modifier}+${key}`);
}

// Gives the key that was pressed with the modifier, if any was.
export function shortcutOf(event) {
  // A layout with other letters, or with symbols on its digits' keys, goes by the key's place.
  const place = /^(?:Key|Digit)(.)$/.exec(event.code)?.[1];
  const key = ARROWS[event.key] ?? (/^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : place);
  // Windows reports AltGr, which types characters, as Control with Alt.
  const [wanted, other] = takesControl(key) ? [event.ctrlKey, event.altKey] : [event.altKey, event.ctrlKey];
  return wanted && !(other || event.metaKey || event.shiftKey) ? key : undefined;
}
