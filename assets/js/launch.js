// Starts Python's worker. The static site runs this ahead of the rest of the page.

const early = []; // what the worker said before anyone listened
let worker = null;

export function launch(hear) {
  worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }) => hear(data);
  worker.onerror = ({ message }) => hear({ failed: message ?? "The worker could not be loaded." });
  for (const news of early.splice(0)) queueMicrotask(() => hear(news));
  return worker;
}

// If this file came from the cache then so will Python, which need not wait for the figures' pictures to download.
const [download] = performance.getEntriesByName(import.meta.url);
if (download && (!download.transferSize || download.transferSize < download.encodedBodySize)) launch((news) => early.push(news));
