// Makes calls with the TypeScript v1 client, which checks each result against its output schema.
// Takes {url} or {command, args}, and {calls: [[tool, arguments]]}. Approves whatever it is asked.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const { url, command, args, calls } = JSON.parse(process.argv[2]);
const client = new Client({ name: "tests", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { approve: true } }));
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url))
    : new StdioClientTransport({ command, args, env: process.env }),
);
await client.listTools();

const results = [];
for (const [name, given] of calls) {
  // Null arguments stand for the plan that the call before made.
  const plan_id = results.at(-1)?.plan_id;
  results.push((await client.callTool({ name, arguments: given ?? { plan_id } })).structuredContent);
}
console.log(JSON.stringify(results));
await client.close();
