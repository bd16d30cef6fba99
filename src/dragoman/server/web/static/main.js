// Starts each module, once the server has said what it offers.
import { startAlternatives } from "./alternatives.js";
import { startAttention } from "./attention.js";
import { startCopy } from "./copy.js";
import { $ } from "./dom.js";
import { startDraft } from "./draft.js";
import { startDropping, startFiles } from "./files.js";
import { startGlossary } from "./glossary.js";
import { startLanguages } from "./languages.js";
import { say } from "./notices.js";
import { startPanel } from "./panel.js";
import { startResult } from "./result.js";
import { startRewordings } from "./rewordings.js";
import { persist } from "./server.js";
import { startStyle } from "./style.js";
import { startSwap } from "./swap.js";
import { startTranslation } from "./translation.js";
import { startWords } from "./words.js";

function fail(message, retry) {
  say("status", `The page cannot start. ${message}`, { isError: true, actions: [["Try now", retry]] });
}

async function offer(path) {
  for (;;) {
    try {
      return await persist(path, null, fail);
    } catch (failure) {
      await new Promise((retry) => fail(failure.message, retry));
    }
  }
}

startDraft();
startDropping();
// In turn, so that "Try now" is always for the one request that failed.
const languages = await offer("languages");
const settings = await offer("frontend/settings");
const { formality, hasPrompts, longestInstructions, mostTerms, maxUpload } = await offer("page/settings");

$("key-label").hidden = !settings.keyRequired;
startLanguages(languages, settings.language.target.code);
startStyle(formality, hasPrompts, longestInstructions);
startGlossary(mostTerms);
startResult();
startRewordings();
startWords();
startAlternatives();
startCopy();
startSwap();
startPanel();
startAttention();
startFiles(settings.supportedFilesFormat, maxUpload);
startTranslation();
