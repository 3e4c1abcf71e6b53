// Two results' figures in one table, under the verdict on their cycles.

import { make } from "dom.js";
import { arrayOf, headline, intervalOf, kernelOf, optionsOf, statusOf } from "phrases.js";

const ROWS = {
  Cycles: ({ result }) => (result.cycles ? headline(result) : ""),
  Assuming: ({ result }) => result.cycles?.assumption,
  Kernel: kernelOf,
  Array: arrayOf,
  Options: optionsOf,
  "Useful work": ({ result }) => result.cycles && `${(100 * result.cycles.useful).toFixed(1)}% of the slots`,
  "Limited by": ({ result }) => result.cycles?.limit,
  Interval: ({ result }) => intervalOf(result),
  Status: ({ result }) => (result.ii ? `the II is ${statusOf(result)}` : statusOf(result)),
};

export function comparison(first, second) {
  const head = make("tr", {}, ...["", "This result", "The other"].map((name) => make("th", {}, name)));
  const rows = Object.entries(ROWS).map(([name, figure]) => row(name, figure(first) || "", figure(second) || ""));
  return [make("p", {}, make("b", {}, verdict(first, second))), make("table", {}, head, ...rows.filter(Boolean))];
}

function row(name, ...cells) {
  const className = cells[0] === cells[1] ? "" : "differs";
  const filled = cells.map((cell) => make("td", {}, cell || "–"));
  return cells.some(Boolean) && make("tr", { className }, make("th", {}, name), ...filled);
}

function verdict(first, second) {
  const [ours, theirs] = [first.result.cycles, second.result.cycles];
  if (!ours || !theirs) return "Only results that have cycles can be ranked.";
  if (sizes(first) !== sizes(second)) return "The counts are for different arguments, so they do not say which is faster.";
  let caveat = work(first) === work(second) ? "" : " Their sources differ.";
  if (ours.assumption !== theirs.assumption) caveat += " The counts rest on different assumptions.";
  if (ours.value === theirs.value) return `Both take the same cycles.${caveat}`;
  const [few, many] = [ours.value, theirs.value].sort((a, b) => a - b);
  const gain = many < 1.01 * few ? "under 1% faster" : `${(many / few).toFixed(2)} times as fast`;
  return `${few === ours.value ? "This result" : "The other"} is ${gain}.${caveat}`;
}

function work({ request, result }) {
  return JSON.stringify([request?.source, request?.files, result.kernel, request?.options?.loop]);
}

function sizes({ request }) {
  return JSON.stringify([{ ...request?.options?.typical, ...request?.options?.args }, request?.options?.profile]);
}
