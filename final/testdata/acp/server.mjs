// The MCP server that the editor passes to Rung. Its one tool shows that arguments and variables arrived.
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const server = new McpServer({ name: "greeter", version: "1.0.0" });
server.registerTool(
  "greet",
  { description: "Greets someone", inputSchema: z.object({ name: z.string() }) },
  /** @param {{name: string}} args */
  ({ name }) => ({
    content: [{ type: "text", text: `${process.env.GREETING}, ${name}, from process ${process.pid}` }],
  }),
);
await server.connect(new StdioServerTransport());
