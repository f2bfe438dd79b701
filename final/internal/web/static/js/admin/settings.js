import { page } from "../ui/page.js";

/** @type {import("../router.js").View["mount"]} */
export function mount(root) {
  page(root, "Settings", "");
}
