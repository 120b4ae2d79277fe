// Puts the official TypeScript client between a Go test and CodeHands: each
// request on stdin is made through that client, and its outcome goes to stdout.
import { createInterface } from "node:readline";

const { modern, url, token, binary } = JSON.parse(process.env.OFFICIAL_CLIENT);
const sdk = modern
  ? { ...(await import("@modelcontextprotocol/client")), ...(await import("@modelcontextprotocol/client/stdio")) }
  : {
      ...(await import("@modelcontextprotocol/sdk/client/index.js")),
      ...(await import("@modelcontextprotocol/sdk/client/stdio.js")),
      ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      ...(await import("@modelcontextprotocol/sdk/types.js")),
    };

const client = new sdk.Client(
  { name: "official", version: "1" },
  { capabilities: { elicitation: { form: {} } }, versionNegotiation: modern ? { mode: "auto" } : undefined },
);
client.onerror = (error) => {
  if (error.name === "AbortError") return; // its own, on closing
  console.error(error);
  process.exit(1);
};
// The user answers a form by shouting its question back.
client.setRequestHandler(modern ? "elicitation/create" : sdk.ElicitRequestSchema, ({ params }) => ({
  action: "accept",
  content: { value: params.message.toUpperCase() },
}));

await client.connect(
  url
    ? new sdk.StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } })
    : new sdk.StdioClientTransport({ command: binary, args: ["stdio"], env: process.env }),
);
if (modern && client.getNegotiatedProtocolVersion() !== "2026-07-28") throw new Error("it fell back to an older protocol");

const methods = {
  initialize: async () => ({}),
  "tools/list": () => client.listTools(),
  "tools/call": (params) => client.callTool(params),
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const outcome = await methods[method](params).then(
    (result) => ({ result }),
    (error) => ({ error: { code: -32603, message: String(error) } }),
  );
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}
await client.close();
