// Running a result's program on the user's arguments.

import { element, make } from "dom.js";
import { count } from "phrases.js";
import { jobPath, json } from "service.js";

const MOST_ITEMS = 64;
// The default target's name, and the title of each target that has a timing model.
const TARGETS = JSON.parse(element("targets").textContent);

export function offerRun(form, { request, result }) {
  const timedTarget = TARGETS.timed[request?.options?.target ?? TARGETS.default];
  const timing = timedTarget ? "both" : "lockstep";
  const { args, stalls } = form.elements;
  const [outcome, button] = [form.querySelector(".outcome"), form.querySelector("button")];
  form.hidden = !result.ii || result.is_bare;
  const parameters = result.parameters.map((type, n) => (result.names[n] ? `${result.names[n]}: ${type}` : type));
  const types = parameters.length ? ` (${parameters.join(", ")})` : "";
  form.querySelector(".parameters").textContent = `Run it on arguments${types}`;
  args.value = result.example_args[0] ?? "";
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    button.disabled = true;
    outcome.replaceChildren("Running");
    try {
      const body = { args: args.value, stalls: stalls.value.trim() || null, timing };
      outcome.replaceChildren(...linesOf(await json("POST", jobPath(result.job, "/simulate"), { body }), timedTarget));
    } catch (problem) {
      outcome.replaceChildren(make("pre", { className: "problem" }, problem.message));
    }
    button.disabled = false;
  });
}

function linesOf(run, timedTarget) {
  const value = run.value === null ? "" : ` and returned ${spelt(run.value)}`;
  const timed = run.zeonica_cycles === null ? "" : ` (${count(run.zeonica_cycles)} with ${timedTarget}'s timing)`;
  // Only a native run is a run of the source itself, so the page always names what the program was compared with.
  const standard = run.compared_with === "native" ? "a run of the source" : "mapper's own reading of the source";
  const verdict = `It ${run.matches ? "agrees with" : "differs from"} ${standard}.`;
  const arrays = Object.entries(run.arrays).map(([position, items]) => `argument ${position}: ${listed(items)}`);
  return [
    make("p", { className: run.matches ? "right" : "problem" }, `It took ${count(run.cycles)} cycles${timed}${value}. ${verdict}`),
    ...run.differences.map((line) => make("p", {}, line)),
    ...run.notes.map((note) => make("p", { className: "quiet" }, `Note: ${note}`)),
    ...(arrays.length ? [make("details", {}, make("summary", {}, "The arrays afterwards"), ...arrays.map(code))] : []),
  ];
}

const code = (line) => make("p", {}, make("code", {}, line));

function spelt(value) {
  if (Array.isArray(value)) return `[${listed(value)}]`;
  if (typeof value !== "object") return String(value);
  return `{${Object.entries(value).map(([name, field]) => `${name}=${spelt(field)}`).join("; ")}}`;
}

function listed(items) {
  if (!Array.isArray(items)) return spelt(items);
  const flat = items.flat(Infinity);
  const more = flat.length > MOST_ITEMS ? `, and ${count(flat.length - MOST_ITEMS)} more` : "";
  return flat.slice(0, MOST_ITEMS).map(spelt).join(", ") + more;
}
