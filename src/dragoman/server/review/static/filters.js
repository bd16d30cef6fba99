// The filters and the search, and how much of the chosen files is approved.
import { $ } from "../../web/static/dom.js";
import { inTab } from "../../web/static/stored.js";
import { emit, on, state } from "./state.js";

const NAMES = ["language", "file", "state", "search"];
const stored = inTab("review-filter", {});

export const filter = () => Object.fromEntries(NAMES.map((name) => [name, $(name).value]));

// Options that are replaced would close a list that somebody has open.
function offer(select, pairs) {
  const { value, options } = select;
  if (String([...options].map((option) => option.value)) === String(pairs.map(([id]) => id))) return;
  select.replaceChildren(...pairs.map(([id, name]) => new Option(name, id, false, id === value)));
}

function draw() {
  const { languages, files } = state.project;
  offer($("language"), [["", "All languages"], ...languages.map(({ code, name }) => [code, name])]);
  const own = files.filter((file) => ["", file.language].includes($("language").value));
  // One file may hold several languages.
  const isShared = new Set(own.map((file) => file.name)).size < own.length;
  const label = ({ name, language }) => (isShared ? `${name} (${language})` : name);
  offer($("file"), [["", "All files"], ...own.map((file) => [file.id, label(file)])]);
  const counts = own.filter((file) => ["", file.id].includes($("file").value)).map((file) => file.counts);
  const sum = (numbers) => numbers.reduce((all, each) => all + each, 0);
  const [approved, total] = [sum(counts.map((each) => each.approved ?? 0)), sum(counts.flatMap(Object.values))];
  $("approved").textContent = `${approved.toLocaleString("en")} of ${total.toLocaleString("en")} approved`;
  Object.assign($("bar"), { max: total || 1, value: approved });
}

export function startFilters() {
  draw();
  for (const [name, value] of Object.entries(stored.get())) {
    $(name).value = value;
    if ($(name).selectedIndex < 0) $(name).selectedIndex = 0;
    draw();
  }
  on("project", draw);
  $("filters").oninput = () => {
    draw();
    stored.set(filter());
    emit("filtered");
  };
}
