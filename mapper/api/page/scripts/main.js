// What each of the user's actions does.

import { pushAddress, readAddress } from "address.js";
import { element } from "dom.js";
import { takeFiles } from "files.js";
import { baseOn, fingerprint, keepForm, readRequest, restoreForm } from "form.js";
import { recogniseFormat } from "format.js";
import { showFurtherFiles } from "further.js";
import { clearProblem, shownProblem, showProblem } from "problem.js";
import { setStopping } from "progress.js";
import { jobPath, json } from "service.js";
import { watchToken } from "token.js";
import { leave, markChanges, visit } from "visit.js";

async function map(event) {
  event.preventDefault();
  if (element("map").disabled) return;
  const [signal, print] = [leave(), fingerprint()];
  element("map").disabled = true;
  try {
    const job = await json("POST", "jobs", { body: readRequest(), signal });
    baseOn(job.id, print);
    keepForm();
    pushAddress({ job: job.id });
    await visit();
  } catch (problem) {
    if (signal.aborted) return;
    element("map").disabled = false;
    pushAddress({ job: "" });
    showProblem(problem);
  }
}

async function cancel() {
  const { job } = readAddress();
  setStopping(true);
  try {
    await json("POST", jobPath(job, "/cancel"));
  } catch (problem) {
    if (readAddress().job !== job || element("progress").hidden) return;
    setStopping(false);
    showProblem(problem);
  }
}

/** Handles a change to the form. An error that names a line stays on show while that line is being mended. */
function edit({ target }) {
  if (["token", "file"].includes(target.id)) return;
  const isOfFormat = ["example", "source", "format"].includes(target.id);
  if (target.id === "example" || (isOfFormat && shownProblem?.file === "format")) clearProblem();
  if (target.id === "example") element("format").value = "auto";
  if (target.id === "example") showFurtherFiles();
  if (isOfFormat) recogniseFormat(showProblem);
  keepForm();
  markChanges();
}

element("form").addEventListener("submit", map);
element("form").addEventListener("input", edit);
element("form").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) map(event);
});
element("cancel").addEventListener("click", cancel);
element("beside").addEventListener("change", () => {
  pushAddress({ beside: element("beside").value });
  visit();
});
window.addEventListener("popstate", visit);
watchToken({ onInput: clearProblem, onChange: visit, onProblem: showProblem });
takeFiles({ onProblem: showProblem });
restoreForm();
visit();
