// One document's way: it is sent, followed and fetched. `onChange` hears of each step.
import { Failure, PATIENCE, pause } from "./requests.js";
import { ask, persist } from "./server.js";

const POLLING = 0.4; // Seconds.
const BYTES_A_SECOND = 20_000; // The slowest line that is waited for.

export class Upload {
  #run = new AbortController();

  // After a reload there is no `file`, and only the `ticket` leads to its translation.
  constructor({ name, choices, ticket = null, switched = false, file = null }, onChange) {
    Object.assign(this, { name, choices, ticket, switched, file, onChange });
    this.encoding = "utf-8";
    this.status = { state: "waiting" };
  }

  toJSON() {
    const { name, choices: { source, target }, ticket, switched } = this;
    return { name, choices: { source, target }, ticket, switched };
  }

  get isRunning() {
    return ["waiting", "translating"].includes(this.status.state);
  }

  #set(status) {
    this.status = status;
    this.onChange(this);
  }

  #persist(path, body, options = {}) {
    const onSetback = (setback) => this.#set({ ...this.status, setback });
    return persist(path, body, onSetback, { signal: this.#run.signal, ...options });
  }

  async #send(maxUpload) {
    if (this.file.size > maxUpload) throw new Failure(`It is larger than ${maxUpload / 2 ** 20} MiB. Split it.`);
    // Sending a folder, or a file that is gone, would look like a fault of the network.
    const data = await this.file.arrayBuffer().catch(() => {
      throw new Failure("It cannot be read. Choose the file again, or the files of a folder.");
    });
    const form = new FormData();
    form.set("choices", JSON.stringify(this.choices));
    form.set("encoding", this.encoding);
    form.set("file", new Blob([data]), this.name);
    const seconds = PATIENCE + data.byteLength / BYTES_A_SECOND;
    this.ticket = await this.#persist("page/translate_file", form, { seconds });
  }

  async #follow() {
    const asked = { ...this.ticket, target: this.choices.target };
    let status = { state: "translating" };
    while (status.state === "translating") {
      this.#set(status);
      if ("progress" in status) await pause(POLLING);
      status = await this.#persist("page/file/status", asked);
    }
    if (status.state !== "done") return status;
    return { ...status, data: await this.#persist("page/file/result", this.ticket, { as: "blob", seconds: 6 * PATIENCE }) };
  }

  // `turn` takes the work of sending, and runs it once the files before this one are sent.
  async start({ turn, maxUpload }) {
    const { signal } = this.#run;
    this.#set({ state: "waiting" });
    try {
      if (!this.ticket) await turn(() => signal.aborted || this.#send(maxUpload));
      signal.throwIfAborted();
      const status = await this.#follow();
      if (status.state !== "done") this.release();
      if (status.instead && this.file) {
        Object.assign(this, { choices: { ...this.choices, target: status.instead }, switched: true });
        return this.start({ turn, maxUpload });
      }
      this.#set(status);
    } catch (failure) {
      if (signal.aborted) return;
      const isGone = failure.status === 404 && this.ticket;
      if (isGone) this.ticket = null;
      const gone = `The server no longer has it, since it was restarted or the time ran out.${this.file ? "" : " Choose the file again."}`;
      this.#set({ state: "failed", error: isGone ? gone : failure.message, needsKey: failure.status === 403 });
    }
  }

  report() {
    return ask("page/file/report", this.ticket, { seconds: 3 * PATIENCE });
  }

  // It would expire in any case, so a failure does no harm.
  release() {
    if (this.ticket) ask("page/file/remove", this.ticket).catch(() => {});
    this.ticket = null;
  }

  cancel() {
    this.#run.abort();
    this.release();
  }
}
