// Prints, as a JSON list, what a library shows for each message of a file.
// Usage: node show.mjs FOLDER_OF_NODE_MODULES LIBRARY FILE
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, library, path] = process.argv.slice(2);
const require = createRequire(join(folder, "show.js"));
const load = (name) => import(pathToFileURL(require.resolve(name)));
const text = readFileSync(path, "utf8");
const messages = () => Object.entries(JSON.parse(text)).filter(([key]) => !key.startsWith("@"));
const values = (n) => ({ name: "Ada", thing: "Ada", n, count: n });
const fail = (error) => {
  throw new Error(error);
};

const libraries = {
  async icu() {
    const { IntlMessageFormat } = await load("intl-messageformat");
    const b = (chunks) => chunks.join("");
    return messages().flatMap(([, message]) =>
      [1, 7].map((n) => new IntlMessageFormat(message, "fr").format({ ...values(n), b })),
    );
  },
  async i18next() {
    const i18next = require("i18next");
    await i18next.init({ lng: "fr", resources: { fr: { translation: JSON.parse(text) } } });
    return messages().map(([key]) => i18next.t(key, values(7)));
  },
  async vue() {
    console.error = console.warn = fail;
    const { createI18n } = require("vue-i18n");
    const options = { legacy: false, locale: "fr", messages: { fr: JSON.parse(text) } };
    const { t } = createI18n({ ...options, warnHtmlMessage: false }).global;
    return messages().flatMap(([key]) => [1, 7].map((n) => t(key, values(n), n)));
  },
  async fluent() {
    const { FluentBundle, FluentResource } = await load("@fluent/bundle");
    const [bundle, resource] = [new FluentBundle("fr", { useIsolating: false }), new FluentResource(text)];
    bundle.addResource(resource).forEach(fail);
    return resource.body.flatMap(({ value }) => [1, 7].map((n) => bundle.formatPattern(value, values(n))));
  },
  async angular() {
    const { Xliff1TranslationParser } = await load("@angular/localize/tools");
    const parser = new Xliff1TranslationParser();
    const { translations, diagnostics } = parser.parse(path, text, parser.analyze(path, text).hint);
    diagnostics.messages.forEach(({ message }) => fail(message));
    return Object.values(translations).map(({ messageParts }) => messageParts.join("Ada"));
  },
};
console.log(JSON.stringify(await libraries[library]()));
