import { api } from "../api.js";
import { h } from "../dom.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { toast } from "../ui/toast.js";
import { visible } from "../ui/visible.js";

/** Takes back the file changes of the workspace's last turn, says what it did, and offers to redo them. */
export async function undo() {
  let outcome = "";
  const text =
    "Files go back to how they were before this workspace's last turn, whichever topic that was in. The messages stay.";
  const undone = await openDialog({
    title: "Undo the last file changes?",
    body: [h("p", {}, text)],
    confirm: "Undo",
    submit: async () => {
      outcome = (await api("POST", "api/undo")).text;
    },
  });
  if (!undone) return;
  const redo = button(
    "Redo",
    async () => {
      redo.closest("dialog")?.close();
      toast((await api("POST", "api/redo")).text);
    },
    { kind: "quiet" },
  );
  await openDialog({
    title: "Undone",
    body: [h("pre", { class: "output", tabindex: 0 }, visible(outcome))],
    other: redo,
  });
}
