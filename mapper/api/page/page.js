"use strict";

const element = (id) => document.getElementById(id);
const examples = JSON.parse(element("examples").textContent);
const allowC = JSON.parse(element("form").dataset.allowC);
let current = null; // the id of the job that Cancel stops

async function call(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  if (element("token").value) headers.Authorization = `Bearer ${element("token").value.trim()}`;
  const response = await fetch(path, { method, headers, body: body && JSON.stringify(body) });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

function request() {
  const example = element("example").value;
  return {
    source: example || element("source").value,
    format: example ? "example" : element("format").value,
    arch: element("preset").value || element("arch").value,
    options: {
      target: element("target").value,
      split: element("split").checked,
      time_limit: element("time-limit").valueAsNumber,
      seed: element("seed").valueAsNumber,
    },
  };
}

async function follow(job) {
  current = job.id;
  element("cancel").disabled = false;
  while (job.state === "queued" || job.state === "running") {
    const best = job.best_ii ? `; best II so far ${job.best_ii}` : "";
    element("status").textContent = (job.message || job.state) + best;
    await new Promise((resolve) => setTimeout(resolve, 250));
    job = await (await call("GET", `jobs/${job.id}`)).json();
  }
  element("cancel").disabled = true;
  return job;
}

function download([name, text]) {
  const href = URL.createObjectURL(new Blob([text]));
  return Object.assign(document.createElement("a"), { href, download: name, textContent: name });
}

async function showResult(result) {
  element("status").textContent = result.summary.split("\n")[0];
  element("files").replaceChildren(...Object.entries(result.files).map(download));
  const html = await (await call("GET", `jobs/${result.job}/report`)).text();
  element("files").append(download(["report.html", html]));
  showReport(html);
}

function showReport(html) {
  const frame = element("report").cloneNode();
  element("report").replaceWith(Object.assign(frame, { srcdoc: html, hidden: !html }));
  element("hint").hidden = Boolean(html);
}

function showError(text) {
  Object.assign(element("error"), { textContent: text, hidden: !text });
}

function clear() {
  for (const link of element("files").children) URL.revokeObjectURL(link.href);
  element("files").replaceChildren();
  showReport("");
  showError("");
}

async function map(event) {
  event.preventDefault();
  clear();
  element("map").disabled = true;
  try {
    const job = await follow(await (await call("POST", "jobs", request())).json());
    element("status").textContent = job.state;
    if (job.error) showError(job.error.detail);
    if (job.result) await showResult(job.result);
  } catch (error) {
    element("status").textContent = "";
    showError(error.message);
  } finally {
    element("map").disabled = false;
    element("cancel").disabled = true;
  }
}

function chooseExample() {
  const name = element("example").value;
  element("source").value = name ? examples[name] : "";
  element("format").value = name ? "c" : "mlir";
  element("format").disabled = Boolean(name);
}

function guessFormat(text) {
  if (/^\s*(strict\s+)?digraph\b/m.test(text)) return "dot";
  if (/^define /m.test(text)) return "ll";
  if (/\b(func|llvm)\.func\b/.test(text)) return "mlir";
  if (/^\s*#include\b|^(int|void|float|unsigned|static)\b.*\(/m.test(text)) return "c";
  return null;
}

function edit() {
  element("example").value = "";
  element("format").disabled = false;
  element("format").value = guessFormat(element("source").value) ?? element("format").value;
  const refused = element("format").value === "c" && !allowC;
  showError(refused ? "This server takes C only as its unchanged examples. Paste Neura IR, LLVM IR or DOT." : "");
}

element("form").addEventListener("submit", map);
element("example").addEventListener("change", chooseExample);
element("source").addEventListener("input", edit);
element("preset").addEventListener("change", () => (element("arch").hidden = Boolean(element("preset").value)));
element("cancel").addEventListener("click", () =>
  call("POST", `jobs/${current}/cancel`).catch((error) => showError(error.message)),
);
chooseExample();
