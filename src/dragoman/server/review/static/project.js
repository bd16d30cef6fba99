// Follows the project's files and counts, which a sync or an editor may change at any time.
import { say } from "../../web/static/notices.js";
import { pause } from "../../web/static/requests.js";
import { closed } from "../../web/static/wording.js";
import { ask, persist } from "./server.js";
import { emit, on, state } from "./state.js";

const INTERVAL = 3; // Seconds.
let isAsking = false;

const showProblems = (lines) => say("problems", lines.join("\n"), { isError: lines.length > 0 });

async function look() {
  if (isAsking || document.hidden) return;
  isAsking = true;
  try {
    const old = state.project;
    state.project = (await ask("api/overview", { changes: old.changes }, { seconds: 120 })) ?? old;
    if (state.project !== old) emit("project");
    if (state.project.outsideChanges !== old.outsideChanges) emit("outside");
    if (state.project !== old || state.project.isLost) showProblems(state.project.problems.map(closed));
    state.project.isLost = false;
  } catch (failure) {
    const advice = failure.status ? "" : " If the review has ended, start it again. This browser keeps what is not saved.";
    if (!state.project.isLost) showProblems([failure.message + advice]);
    // A server that was started again counts its changes anew.
    Object.assign(state.project, { isLost: true, changes: 0, outsideChanges: 0 });
  } finally {
    isAsking = false;
  }
}

export async function startProject() {
  state.project = await persist("api/overview", {}, (problem) => showProblems([problem]));
  showProblems(state.project.problems.map(closed));
}

export async function followProject() {
  on("written", look);
  document.addEventListener("visibilitychange", look);
  for (;;) {
    await pause(INTERVAL);
    await look();
  }
}
