// Asking about a job until it has ended. A failed call is made again for as long as its cause may be temporary.

import { jobPath, json } from "service.js";

const PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 4000;
const FIRST_PATIENCE_MS = 10_000;

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function persist(path, { signal, onTrouble }) {
  for (let failures = 0; ; failures++) {
    try {
      return await json("GET", path, { signal, patience: FIRST_PATIENCE_MS * (failures + 1) });
    } catch (problem) {
      if (!problem.isTemporary) throw problem;
      onTrouble(problem);
    }
    await sleep(Math.min(PAUSE_MS * 2 ** failures, LONGEST_PAUSE_MS));
  }
}

export async function follow(id, { signal, onTrouble, onProgress }) {
  for (;;) {
    const job = await persist(jobPath(id), { signal, onTrouble });
    if (!["queued", "running"].includes(job.state)) return job;
    onProgress(job);
    await sleep(PAUSE_MS);
  }
}

/** Gives the job's request, or null if it was not kept. */
export async function requestOf(id, calling) {
  try {
    return await persist(jobPath(id, "/request"), calling);
  } catch (problem) {
    if (problem.status === 409) return null;
    throw problem;
  }
}
