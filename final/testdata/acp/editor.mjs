// An editor made of the official TypeScript SDK. It starts the rung that is on PATH, in the current
// folder. The model's side of each turn is scripted in acp_sdk_test.go.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import * as acp from "@agentclientprotocol/sdk";

const { agent, client } = acp.methods;
const cwd = process.cwd();

/** @type {acp.SessionUpdate[]} */
let updates = [];
/** @type {acp.RequestPermissionRequest[]} */
const questions = [];
let afterUpdate = () => {};

/**
 * Starts rung, lets work use it, and hangs up.
 * @param {(rung: acp.ClientContext) => Promise<void>} work
 */
async function withRung(work) {
  const child = spawn("rung", ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
  const output = /** @type {ReadableStream<Uint8Array>} */ (Readable.toWeb(child.stdout));
  const exited = once(child, "exit");
  await acp
    .client({ name: "test editor" })
    .onNotification(client.session.update, ({ params }) => {
      updates.push(params.update);
      afterUpdate();
    })
    .onRequest(client.session.requestPermission, ({ params }) => {
      questions.push(params);
      const once = params.options.find((option) => option.kind === "allow_once");
      assert.ok(once);
      return { outcome: { outcome: "selected", optionId: once.optionId } };
    })
    .connectWith(acp.ndJsonStream(Writable.toWeb(child.stdin), output), async (rung) => {
      const hello = await rung.request(agent.initialize, {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientCapabilities: {},
      });
      assert.equal(hello.protocolVersion, 1);
      assert.equal(hello.agentCapabilities?.loadSession, true);
      await work(rung);
    });
  child.stdin.end();
  assert.deepEqual(await exited, [0, null]);
}

/**
 * Takes a turn, and keeps only its updates.
 * @param {acp.ClientContext} rung
 * @param {string} text
 * @returns {Promise<acp.StopReason>}
 */
async function prompt(rung, text) {
  updates = [];
  return (await rung.request(agent.session.prompt, { sessionId, prompt: [{ type: "text", text }] })).stopReason;
}

/**
 * @param {"agent_message_chunk" | "user_message_chunk"} kind
 * @returns {string}
 */
const textOf = (kind) =>
  updates.map((u) => (u.sessionUpdate === kind && u.content.type === "text" ? u.content.text : "")).join("");

/** @returns {acp.ToolCallContent[]} */
const results = () =>
  updates.flatMap((u) => (u.sessionUpdate === "tool_call_update" && u.status === "completed" && u.content) || []);

/**
 * @param {acp.ToolCallContent[] | null | undefined} content
 * @returns {(string | null)[][]} the path, old text and new text of each diff
 */
const diffsIn = (content) =>
  (content ?? []).flatMap((c) => (c.type === "diff" ? [[c.path, c.oldText ?? null, c.newText]] : []));

const file = join(cwd, "a.txt");
const created = [file, null, "first\n"];
const edited = [file, "first\n", "second\n"];
let sessionId = "";
let serverPid = 0;

await withRung(async (rung) => {
  const args = [fileURLToPath(new URL("server.mjs", import.meta.url))];
  /** @type {acp.McpServer} */
  const greeter = {
    name: "greeter",
    command: process.execPath,
    args,
    env: [{ name: "GREETING", value: `Hello \${HOME}` }],
  };
  const session = await rung.request(agent.session.new, { cwd, mcpServers: [greeter] });
  sessionId = session.sessionId;
  assert.equal(session.modes?.currentModeId, "ask");
  assert.deepEqual(
    session.modes.availableModes.map((mode) => mode.id),
    ["plan", "ask", "edit", "auto", "full"],
  );

  // A prompt, with a permission request.
  assert.equal(existsSync(file), false);
  assert.equal(await prompt(rung, "Write."), "end_turn");
  assert.deepEqual(
    questions.map((q) => diffsIn(q.toolCall.content)),
    [[created]],
  );
  assert.equal(textOf("agent_message_chunk"), "Written.");
  assert.equal(readFileSync(file, "utf8"), "first\n");

  // In edit mode the next change does not ask.
  await rung.request(agent.session.setMode, { sessionId, modeId: "edit" });
  assert.equal(await prompt(rung, "Change."), "end_turn");
  assert.equal(questions.length, 1);
  assert.deepEqual(diffsIn(results()), [edited]);
  assert.ok(updates.some((u) => u.sessionUpdate === "plan" && u.entries[0]?.status === "completed"));

  // The editor's server is behind the guard like any tool, and its variables are taken as they are.
  assert.equal(await prompt(rung, "Greet."), "end_turn");
  assert.equal(questions.length, 2);
  serverPid = Number(/Hello \$\{HOME\}, world, from process (\d+)/.exec(JSON.stringify(results()))?.[1]);
  assert.ok(serverPid, JSON.stringify(updates));

  // A cancel in mid-reply.
  afterUpdate = () => {
    if (textOf("agent_message_chunk") === "Once upon") {
      afterUpdate = () => {};
      void rung.notify(agent.session.cancel, { sessionId });
    }
  };
  assert.equal(await prompt(rung, "Tell."), "cancelled");
});
assert.throws(() => process.kill(serverPid, 0), { code: "ESRCH" }, "the server outlived rung");

await withRung(async (rung) => {
  const { sessions } = await rung.request(agent.session.list, { cwd });
  assert.deepEqual(
    sessions.map((s) => s.sessionId),
    [sessionId],
  );
  updates = [];
  await rung.request(agent.session.load, { sessionId, cwd, mcpServers: [] });
  assert.equal(textOf("user_message_chunk"), "Write.Change.Greet.Tell.");
  assert.deepEqual(diffsIn(results()), [created, edited]);
  assert.equal(await prompt(rung, "Again."), "end_turn");
  assert.equal(textOf("agent_message_chunk"), "Still here.");
  await rung.request(agent.session.close, { sessionId });
});
