import { ApiError, api } from "../api.js";

/**
 * @typedef {object} Listener
 * @property {(event: import("../types.js").Event) => void} event
 * @property {(connected: boolean) => void} connection
 * @property {(error: ApiError) => void} refused it will not try again
 * @property {() => boolean} busy whether the stream is wanted even while the tab is hidden
 */

/**
 * Follows a session's events until the signal is aborted, taking up where it left off after any break.
 * @param {string} path of the session
 * @param {Listener} listener
 * @param {AbortSignal} signal
 */
export function follow(path, listener, signal) {
  /** @type {EventSource | undefined} */
  let source;
  let lastID = "";
  let failures = 0;
  let timer = 0;

  function close() {
    clearTimeout(timer);
    source?.close();
    source = undefined;
  }

  function open() {
    if (source || signal.aborted) return;
    clearTimeout(timer);
    source = new EventSource(`${path}/events${lastID && `?last_event_id=${encodeURIComponent(lastID)}`}`);
    source.onerror = recover;
    source.onopen = () => {
      failures = 0;
      listener.connection(true);
    };
    source.onmessage = (message) => {
      lastID = message.lastEventId;
      const event = JSON.parse(message.data);
      if (event.type === "deleted") close();
      listener.event(event);
    };
  }

  // An EventSource does not say why it failed, so a plain request has to find out.
  async function recover() {
    close();
    const error = await api("GET", `${path}/status`, undefined, signal).then(
      () => undefined,
      (error) => error,
    );
    if (signal.aborted) return;
    if (error instanceof ApiError && error.status >= 400 && error.status < 500) return listener.refused(error);
    listener.connection(false);
    timer = window.setTimeout(open, Math.min(250 * 2 ** failures++, 5000));
  }

  // A browser opens six connections to a server at most. Idle tabs in the background must not use them up.
  const resting = setInterval(() => document.hidden && !listener.busy() && close(), 3000);
  document.addEventListener("visibilitychange", () => document.hidden || open(), { signal });
  addEventListener("online", open, { signal });
  signal.addEventListener("abort", () => {
    clearInterval(resting);
    close();
  });
  open();
}
