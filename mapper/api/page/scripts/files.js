// Putting a file of the user's into an editor, by the button or by dropping it there.

import { element } from "dom.js";
import { array, kernel } from "form.js";
import { Problem } from "service.js";

const picker = element("file");

export function takeFiles({ onProblem }) {
  picker.addEventListener("change", async () => {
    const [file] = picker.files;
    if (file) await take(file, /\.ya?ml$/i.test(file.name) ? array : kernel).catch(onProblem);
    picker.value = ""; // so that the same file can be opened again once it has been edited
  });
  element("open").addEventListener("click", () => picker.click());
  for (const shelf of [kernel, array]) {
    shelf.editor.frame.addEventListener("dragover", (event) => {
      if (event.dataTransfer.types.includes("Files")) event.preventDefault();
    });
    shelf.editor.frame.addEventListener("drop", (event) => {
      const [file] = event.dataTransfer.files;
      if (!file) return;
      event.preventDefault();
      take(file, shelf).catch(onProblem);
    });
  }
}

async function take(file, shelf) {
  const refusal = (cause) => new Problem({ detail: `${file.name}: ${cause}`, cause });
  const most = Number(picker.dataset.mostBytes);
  if (file.size > most) throw refusal(`its size is over the limit of ${most} bytes`);
  const text = await file.text().catch(() => Promise.reject(refusal("it cannot be read")));
  if (text.includes("\0")) throw refusal("it is not UTF-8 text");
  shelf.adopt(text, file.name);
  choose(shelf.menu, shelf.choice);
  if (shelf === kernel && /\.(cpp|cc|cxx)$/i.test(file.name)) choose(element("format"), "cpp"); // it may look like C
}

/** Chooses from a menu, and fires the event that a user's choice would. */
function choose(menu, value) {
  menu.value = value;
  menu.dispatchEvent(new Event("input", { bubbles: true }));
}
