import { api } from "./api.js";
import { mountChat } from "./chat/view.js";
import { fill, h } from "./dom.js";
import { route } from "./router.js";
import { attachDrawer } from "./sidebar/drawer.js";
import { sidebar } from "./sidebar/sidebar.js";
import { button } from "./ui/controls.js";
import { emptyState, errorState } from "./ui/states.js";
import { liveRegions } from "./ui/toast.js";

const root = h("div");
fill(document.body, root, liveRegions);
start();

/** Shows the app, until the server refuses the cookie. */
async function start() {
  const signedIn = new AbortController();
  addEventListener("rung:signed-out", () => signedOut(signedIn), { signal: signedIn.signal });
  try {
    showApp(await api("GET", "api/server"), signedIn.signal);
  } catch (error) {
    if (signedIn.signal.aborted) return;
    signedIn.abort();
    showInstead(errorState("Rung is not answering", error, start));
  }
}

/**
 * The server has the sign-in form, and gives it in place of this page.
 * @param {AbortController} signedIn
 */
function signedOut(signedIn) {
  signedIn.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const why = "The server has a new token, as it does after a restart. Your topics and drafts are where you left them.";
  const again = button("Sign in", () => location.reload(), { kind: "primary" });
  showInstead(emptyState("key", "Sign in again", why, again));
}

/** @param {HTMLElement} state */
function showInstead(state) {
  fill(root, h("main", { class: "gate" }, h("h1", { class: "sr-only" }, "Rung"), state));
  state.querySelector("button")?.focus();
}

/**
 * @param {import("./types.js").Server} server
 * @param {AbortSignal} signal
 */
function showApp(server, signal) {
  const main = h("main", { tabindex: -1 });
  const skip = button("Skip the sidebar", () => (main.querySelector("textarea") ?? main).focus(), {
    kind: "skip",
  });
  const nav = sidebar(server, signal);
  nav.prepend(skip);
  const app = h("div", { class: "app" }, nav, main);
  attachDrawer(app, nav, main, signal);
  fill(root, app);
  route(main, { mount: (element, shown) => mountChat(element, server, shown) }, signal);
}
