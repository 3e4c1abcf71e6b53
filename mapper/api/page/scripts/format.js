// The format that the service tells from the text, asked for as the text changes.

import { element } from "dom.js";
import { kernel, readSource } from "form.js";
import { json } from "service.js";

const PAUSE_MS = 250;
const menu = element("format");
const automatic = menu.options[0];
const unknown = automatic.textContent;
let asking = new AbortController();

/** Asks for the format, and calls `onRefusal` if it is one that this server does not take. */
export function recogniseFormat(onRefusal = () => {}) {
  asking.abort();
  const { signal } = (asking = new AbortController());
  if (kernel.isShipped) menu.value = automatic.value;
  menu.disabled = kernel.isShipped;
  if (!kernel.editor.text.trim()) return name(null);
  setTimeout(async () => {
    try {
      name((await json("POST", "format", { body: readSource(), signal })).format);
    } catch (problem) {
      if (signal.aborted) return;
      name(null);
      if (problem.status === 422 && problem.cause.includes("--allow-c")) onRefusal(problem);
    }
  }, PAUSE_MS);
}

function name(format) {
  const words = menu.value === automatic.value && [...menu.options].find((each) => each.value === format)?.dataset.words;
  automatic.textContent = words ? `${words} (auto)` : unknown;
}
