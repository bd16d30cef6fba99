// Asks the server, with the API key that the page has.
import { $ } from "./dom.js";
import { client } from "./requests.js";
import { sentence } from "./wording.js";

// The key goes in the body, since a header cannot hold every letter.
function withKey(body) {
  const key = $("key").value.trim();
  if (!(body instanceof FormData)) return { body: JSON.stringify({ ...body, api_key: key }) };
  body.set("api_key", key);
  return { body };
}

function explain(said, status) {
  if (status !== 403 || !said.includes("API key")) return sentence(said);
  $("key-label").hidden = false;
  const message = $("key").value.trim() ? "The API key is not valid. Check it" : "This server needs an API key. Enter it";
  return `${message} at the top of the page.`;
}

export const { ask, persist } = client(withKey, explain);
