// Requests, and their failures in plain words. Addresses are relative, for a proxy's prefix.
import { $ } from "./dom.js";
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

async function refusal(response) {
  const { status } = response;
  const said = (await response.json().catch(() => null))?.error;
  if (status === 403 && String(said).includes("API key")) {
    const message = $("key").value.trim() ? "The API key is not valid. Check it" : "This server needs an API key. Enter it";
    $("key-label").hidden = false;
    return new Failure(`${message} at the top of the page.`, { status });
  }
  const wait = Number(response.headers.get("Retry-After")) || 0;
  if (said) return new Failure(sentence(String(said)), { status, passes: status === 429, wait });
  // This answer is a proxy's.
  if (status === 413) return new Failure("It is too large for the proxy in front of the server. Split it.", { status });
  const passes = status >= 500 || status === 429;
  return new Failure(passes ? UNREACHABLE : `The server answered with status ${status}.`, { status, passes, wait });
}

// The key goes in the body, since a header cannot hold every letter.
function withKey(body) {
  const key = $("key").value.trim();
  if (!(body instanceof FormData)) return JSON.stringify({ ...body, api_key: key });
  body.set("api_key", key);
  return body;
}

// Gives the answer as JSON or as a blob. It throws a Failure, unless `signal` has aborted it.
export async function ask(path, body, { signal, seconds = PATIENCE, as = "json" } = {}) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), 1000 * seconds);
  try {
    const response = await fetch(path, {
      method: body ? "POST" : "GET",
      body: body && withKey(body),
      cache: "no-store",
      signal: signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal,
    });
    if (!response.ok) throw await refusal(response);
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

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));

// Asks until the answer comes, or a failure that will not pass. `onSetback` gets each message, with
// a function that tries again at once.
export async function persist(path, body, onSetback, { seconds = PATIENCE, ...options } = {}) {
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
