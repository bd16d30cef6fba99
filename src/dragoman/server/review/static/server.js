// Asks the server, with the session's key. guard.py says why the cookie is not enough.
import { client } from "../../web/static/requests.js";
import { inBrowser } from "../../web/static/stored.js";
import { closed, sentence } from "../../web/static/wording.js";

const storedKey = inBrowser("review-key", "");
// Only the page that was opened with the token has it. The token is used up, and leaves the address.
const given = document.querySelector("meta[name=review-key]").content;
if (given) storedKey.set(given);
history.replaceState(null, "", "/");

// The stored key comes first, so that an old tab goes on working once a new review is opened.
const withKey = (body) => ({
  body: JSON.stringify(body),
  headers: { "Content-Type": "application/json", "X-Review-Key": storedKey.get() || given },
});

// A message may begin with a file's name, which must not get a capital.
const explain = (said) => (/^\S*[./\\]/.test(said) ? closed(said) : sentence(said));

export const { ask, persist } = client(withKey, explain);
