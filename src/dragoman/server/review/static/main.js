// Starts each module, once the server has said what the project has.
import { say } from "../../web/static/notices.js";
import { startEditor } from "./editor.js";
import { startEntering } from "./entering.js";
import { startFields } from "./fields.js";
import { startFilters } from "./filters.js";
import { startKeys } from "./keys.js";
import { startList } from "./list.js";
import { followProject, startProject } from "./project.js";
import { startReferences } from "./references.js";
import { startRows } from "./rows.js";
import { startSaving } from "./saving.js";
import { startTray } from "./tray.js";
import { startUnsaved } from "./unsaved.js";

try {
  await startProject();
  startUnsaved();
  startFilters();
  startFields();
  startEntering();
  startEditor();
  startList();
  startReferences();
  startSaving();
  await startTray();
  await startRows();
  startKeys();
  followProject();
} catch (failure) {
  say("problems", `The page cannot start. ${failure.message}`, { isError: true, actions: [["Try again", () => location.reload()]] });
}
