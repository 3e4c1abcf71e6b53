// The token's field, which a reload keeps, and the link to the API's page, which needs the token too.

import { element } from "dom.js";
import { text } from "service.js";
import { load, store } from "storage.js";

export function watchToken({ onInput, onChange, onProblem }) {
  const field = element("token");
  field.value = load("token", "", "sessionStorage");
  field.addEventListener("input", () => store("token", field.value, "sessionStorage"));
  field.addEventListener("input", onInput);
  field.addEventListener("change", onChange);
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // Enter would submit the form, but the user wants the job in the address
    field.blur();
  });
  element("docs").addEventListener("click", (event) => {
    if (field.closest("[hidden]")) return;
    event.preventDefault();
    openDocs().catch(onProblem);
  });
}

/** Opens the API's page. The tab is opened before the fetch, since a browser allows that only just after a click. */
async function openDocs() {
  const tab = window.open();
  try {
    tab.location = URL.createObjectURL(new Blob([await text("GET", "docs")], { type: "text/html" }));
  } catch (problem) {
    tab?.close();
    throw problem;
  }
}
