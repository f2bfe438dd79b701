import { fill, h } from "./dom.js";
import { route } from "./router.js";
import { page } from "./ui/page.js";
import { liveRegions } from "./ui/toast.js";

const main = h("main");
fill(document.body, h("div", { class: "app", "data-sidebar": "open" }, main), liveRegions);
route(main, { mount: (root) => page(root, "Chat", "") }, new AbortController().signal);
