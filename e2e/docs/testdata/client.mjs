// Starts the server of ./.mcp.json with the official SDK's client: as the file
// says, or "bare", without the part up to "--".
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

let { command, args } = JSON.parse(readFileSync(".mcp.json")).mcpServers.files;
if (process.argv[2] === "bare") [command, ...args] = args.slice(args.indexOf("--") + 1);

const client = new Client({ name: "recipe", version: "1" });
// A line on stdout that is not the protocol's ends up here.
client.onerror = (error) => {
  console.error(error);
  process.exitCode = 1;
};
await client.connect(new StdioClientTransport({ command, args }));
for (const [what, name, input] of [
  ["project", "read_text_file", { path: `${process.cwd()}/README.md` }],
  ["key", "read_text_file", { path: `${process.env.HOME}/.ssh/id_ed25519` }],
  ["write", "write_file", { path: `${process.cwd()}/made`, content: "x" }],
]) {
  const result = await client.callTool({ name, arguments: input });
  console.log(`${what}: ${result.isError ? "refused" : "ok"}`, result.content[0].text);
}
await client.close();
