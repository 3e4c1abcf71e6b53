// The form as a whole. It can be read as a request, filled from a request, and kept for a reload.

import { element } from "dom.js";
import { furtherFiles, showFurtherFiles } from "further.js";
import { readOptions, retypeOptions, showOptions, typedOptions } from "options.js";
import { Shelf } from "shelf.js";
import { load, store } from "storage.js";

const texts = (id) => JSON.parse(element(id).textContent);
const format = element("format");

export const kernel = new Shelf(element("example"), element("source"), texts("example-texts"));
export const array = new Shelf(element("preset"), element("arch"), texts("preset-texts"));

let basis = { job: "", print: "" }; // the job that the input was last sent as or taken from, and how it was then

export function readSource() {
  if (kernel.isShipped) return { source: kernel.choice, format: "example" };
  return { source: kernel.editor.text, format: format.value };
}

export function readRequest() {
  const arch = array.isShipped ? array.choice : array.editor.text;
  const files = Object.keys(furtherFiles).length ? furtherFiles : undefined;
  return { ...readSource(), files, arch, options: readOptions() };
}

export function showRequest(job, { source, format: named = "auto", files, arch = array.first, options = {} }) {
  if (named === "example") kernel.choose(source);
  else kernel.adopt(source);
  format.value = named === "example" ? "auto" : named;
  if (typeof arch !== "string") array.adopt(JSON.stringify(arch, null, 2));
  else if (arch.includes(":")) array.adopt(arch);
  else array.choose(arch);
  showFurtherFiles(files);
  showOptions(options);
  baseOn(job);
}

export function baseOn(job, print = fingerprint()) {
  basis = { job, print };
}

export const isBasedOn = (job) => basis.job === job;
export const hasChanged = () => Boolean(basis.job) && basis.print !== fingerprint();

/** Gives an FNV-1a hash of the input, so that no second copy of a large text is stored. */
export function fingerprint() {
  const input = JSON.stringify([readSource(), furtherFiles, array.editor.text, typedOptions()]);
  let hash = 0x811c9dc5;
  for (let n = 0; n < input.length; n++) hash = Math.imul(hash ^ input.charCodeAt(n), 0x01000193);
  return `${input.length}:${hash}`;
}

/** Stores the form for this tab, and for the next one that is opened. */
export function keepForm() {
  const kept = { kernel: kernel.choice, array: array.choice, format: format.value, options: typedOptions(), basis };
  kept.files = furtherFiles;
  store("form", kept);
  store("tab", kept, "sessionStorage");
}

export function restoreForm() {
  const kept = load("tab", null, "sessionStorage") ?? load("form", null);
  if (!kept) return;
  kernel.choose(kept.kernel);
  array.choose(kept.array);
  format.value = kept.format;
  showFurtherFiles(kept.files);
  retypeOptions(kept.options);
  basis = kept.basis;
}
