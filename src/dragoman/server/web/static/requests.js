// Requests, and their failures in plain words. Addresses are relative, for a proxy's prefix.
import { sentence } from "./wording.js";

export const PATIENCE = 20; // Seconds.
const LONGEST_PAUSE = 10;
const UNREACHABLE = "The server cannot be reached.";

export class Failure extends Error {
  // One that `passes` may be gone at the next try, after `wait` seconds if the server names any.
  constructor(message, { status = 0, passes = false, wait = 0 } = {}) {
    super(message);
    Object.assign(this, { status, passes, wait });
  }
}

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

async function refusal(response, explain) {
  const { status } = response;
  const said = (await response.json().catch(() => null))?.error;
  const wait = Number(response.headers.get("Retry-After")) || 0;
  if (said) return new Failure(explain(String(said), status), { status, passes: status === 429, wait });
  // This answer is a proxy's.
  if (status === 413) return new Failure("It is too large for the proxy in front of the server. Split it.", { status });
  const passes = status >= 500 || status === 429;
  return new Failure(passes ? UNREACHABLE : `The server answered with status ${status}.`, { status, passes, wait });
}

// Gives a page's two ways to ask its server. `prepare` turns a body into options for `fetch`, and
// `explain` turns the server's error and its status into a message.
export function client(prepare, explain = sentence) {
  // Gives the answer as JSON or as a blob. It throws a Failure, unless `signal` has aborted it.
  async function ask(path, body, { signal, seconds = PATIENCE, as = "json" } = {}) {
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), 1000 * seconds);
    try {
      const response = await fetch(path, {
        ...(body && { method: "POST", ...prepare(body) }),
        cache: "no-store",
        signal: signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal,
      });
      if (!response.ok) throw await refusal(response, explain);
      const answer = await response[as]();
      signal?.throwIfAborted();
      return answer;
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof Failure) throw error;
      const silent = `The server has not answered in ${Math.round(seconds)} seconds.`;
      throw new Failure(timeout.signal.aborted ? silent : UNREACHABLE, { passes: true });
    } finally {
      clearTimeout(timer);
    }
  }

  // Asks until the answer comes, or a failure that will not pass. `onSetback` gets each message,
  // with a function that tries again at once.
  async function persist(path, body, onSetback, { seconds = PATIENCE, ...options } = {}) {
    for (let tries = 0; ; tries++) {
      try {
        // A server that is only slow gets longer each time.
        return await ask(path, body, { ...options, seconds: seconds * Math.min(tries + 1, 6) });
      } catch (failure) {
        if (!failure.passes) throw failure;
        await new Promise((retry) => {
          setTimeout(retry, 1000 * (failure.wait || Math.min(2 ** tries, LONGEST_PAUSE)));
          onSetback(`${failure.message} The page keeps trying.`, () => retry());
        });
      }
    }
  }

  return { ask, persist };
}
