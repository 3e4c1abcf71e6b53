// Bringing the page into line with its address: after a submission, a reload, Back, or a link.

import { readAddress } from "address.js";
import { element, say } from "dom.js";
import { hasChanged, isBasedOn, restoreForm, showRequest } from "form.js";
import { recogniseFormat } from "format.js";
import { headline, title } from "phrases.js";
import { follow, requestOf } from "polling.js";
import { clearProblem, showProblem } from "problem.js";
import { hideProgress, showProgress } from "progress.js";
import { hideBeside, hideResults, showBeside, showNothingBeside, showResult } from "results.js";
import { Problem } from "service.js";

let visiting = new AbortController();
let shown = null; // the entry whose result is on show

const showStatus = (text) => (element("status").textContent = text);

/** Stops showing the current job, which keeps running. Gives a signal that aborts when the next job is left too. */
export function leave() {
  shown = null;
  hideResults();
  hideProgress();
  clearProblem();
  showStatus("");
  say(element("nothing"), "");
  document.title = "mapper";
  return renew();
}

export async function visit() {
  const { job, beside } = readAddress();
  const isShown = shown?.id === job;
  const signal = isShown ? renew() : leave();
  const calling = { signal, onTrouble: (problem) => showStatus(`${problem.message} Trying again; the job is not lost.`) };
  try {
    if (!job) restoreForm();
    else if (!isShown) await showJob(job, calling);
    recogniseFormat();
    if (shown) await showOther(beside, calling);
  } catch (problem) {
    if (signal.aborted) return;
    leave();
    showProblem(problem);
  }
}

export function markChanges() {
  element("changed").hidden = !shown || (isBasedOn(shown.id) && !hasChanged());
}

function renew() {
  visiting.abort();
  return (visiting = new AbortController()).signal;
}

async function showJob(id, calling) {
  const request = await requestOf(id, calling);
  if (request && !isBasedOn(id)) showRequest(id, request);
  recogniseFormat();
  const timeLimit = Number(request?.options?.time_limit ?? element("time-limit").placeholder);
  const onProgress = (job) => {
    showProgress(job, timeLimit);
    showStatus([job.state, job.message].filter(Boolean).join(": "));
  };
  showEnded({ ...(await follow(id, { ...calling, onProgress })), request });
}

function showEnded(entry) {
  hideProgress();
  clearProblem();
  showStatus(entry.state);
  if (entry.error) showProblem(new Problem(entry.error));
  else if (!entry.result) say(element("nothing"), "The job was cancelled before it had found a mapping.");
  if (!entry.result) return;
  showResult((shown = entry));
  markChanges();
  if (!entry.request) element("changed").hidden = true;
  document.title = `${title(entry)}: ${headline(entry.result)}`;
  showStatus(document.title);
  element("results").scrollIntoView({ block: "nearest" });
}

async function showOther(id, calling) {
  hideBeside();
  if (!id || id === shown.id) return;
  const waiting = { signal: calling.signal, onTrouble: (problem) => showNothingBeside(problem.message) };
  try {
    const request = await requestOf(id, waiting);
    const job = await follow(id, { ...waiting, onProgress: ({ state }) => showNothingBeside(`it is still ${state}.`) });
    if (job.result) showBeside(shown, { ...job, request });
    else showNothingBeside(`its job ${job.state === "failed" ? "failed" : "was cancelled"}.`);
  } catch (problem) {
    if (!calling.signal.aborted) showNothingBeside(problem.message);
  }
}
