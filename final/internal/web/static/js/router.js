// The address after the # says which view is shown, so a reload and the back button work.
import { fill } from "./dom.js";
import { topbar } from "./ui/page.js";
import { errorState } from "./ui/states.js";

/**
 * A view draws itself in root, and stops what it started when the signal is aborted.
 * @typedef {{mount: (root: HTMLElement, signal: AbortSignal) => void | Promise<void>}} View
 */

/** @type {Map<string, () => Promise<View>>} */
const pages = new Map([
  ["#/models", () => import("./admin/models.js")],
  ["#/mcp", () => import("./admin/mcp.js")],
  ["#/settings", () => import("./admin/settings.js")],
]);

/** @param {string} id of a topic, or "" for a new one */
export function topicLink(id) {
  return id ? `#/topics/${id}` : "#/";
}

/** Returns the id of the topic in the address, or "". */
export function currentTopic() {
  return /^#\/topics\/([\w-]+)$/.exec(location.hash)?.[1] ?? "";
}

/**
 * Shows the view that the address names, now and whenever it changes.
 * @param {HTMLElement} root
 * @param {View} chat the view of every address that is not a page
 * @param {AbortSignal} until
 */
export function route(root, chat, until) {
  let shown = new AbortController();
  async function show() {
    shown.abort();
    shown = new AbortController();
    const { signal } = shown;
    try {
      const view = (await pages.get(location.hash)?.()) ?? chat;
      if (!signal.aborted) await view.mount(root, signal);
    } catch (error) {
      if (!signal.aborted)
        fill(
          root,
          topbar(),
          errorState("This could not be shown", error, () => location.reload()),
        );
    }
  }
  addEventListener("hashchange", show, { signal: until });
  until.addEventListener("abort", () => shown.abort());
  show();
}
