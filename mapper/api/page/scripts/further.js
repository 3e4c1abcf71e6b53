// The further files of a kernel: sources that are linked with the text in the editor, and headers.

import { element } from "dom.js";

const line = element("further");

export let furtherFiles = {};

export function showFurtherFiles(files = {}) {
  furtherFiles = files;
  const names = Object.keys(files);
  line.firstElementChild.textContent = `With ${names.join(", ")}`;
  line.hidden = !names.length;
}

line.lastElementChild.addEventListener("click", () => {
  showFurtherFiles();
  line.dispatchEvent(new Event("input", { bubbles: true }));
});
