// Talking to the service, and what the whole page knows of it.

/** `filters` are the values in use; `ids`, those of all tickets. `refresh` loads the present view again. */
export const known = { writes: false, mayWrite: false, filters: {}, ids: new Set(), refresh: async () => {} };

export function queryString(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return query && `?${query}`;
}

export const api = (path, values = {}, seconds = 60) => ask(`${path}${queryString(values)}`, {}, seconds);
export const post = (path, body) => ask(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }, 60);

/** An error's `trouble` is the word for the top bar, unless the request itself was at fault. */
async function ask(address, options, seconds) {
  const fail = (message, more) => Promise.reject(Object.assign(new Error(message), more));
  const response = await fetch(`api/${address}`, { ...options, signal: AbortSignal.timeout(seconds * 1000) }).catch((error) =>
    error.name === "TimeoutError"
      ? fail("The service is not answering in time.", { trouble: "Not answering" })
      : fail("The service does not answer. Is bd-related serve still running?", { trouble: "Offline" }),
  );
  const body = await response.json().catch(() => ({}));
  if (response.ok) return body;
  return fail(body.error ?? `The service answered with status ${response.status}.`, { now: body.now, trouble: response.status >= 500 && "Failing" });
}
