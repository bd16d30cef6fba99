// What outlasts a reload. Each item is JSON: {version, value}.

const VERSION = 1;

class Stored {
  // The page works without storage, which a browser may refuse or find full.
  constructor(storage, name, fallback) {
    this.storage = () => window[storage];
    // Several servers may share an origin, each under its prefix.
    this.name = `dragoman:${location.pathname}:${name}`;
    this.fallback = fallback;
  }

  #item() {
    try {
      return JSON.parse(this.storage().getItem(this.name));
    } catch {
      return null;
    }
  }

  get() {
    const item = this.#item();
    const fits = item?.version === VERSION && item.value?.constructor === this.fallback.constructor;
    return fits ? item.value : structuredClone(this.fallback);
  }

  // Tells whether it is stored. What a later release wrote is left as it is.
  set(value) {
    if (this.#item()?.version > VERSION) return false;
    try {
      this.storage().setItem(this.name, JSON.stringify({ version: VERSION, value }));
      return true;
    } catch {
      return false;
    }
  }
}

// Texts and the key go with the tab, so they are not left behind on a shared computer.
export const inTab = (name, fallback) => new Stored("sessionStorage", name, fallback);
export const inBrowser = (name, fallback) => new Stored("localStorage", name, fallback);
