// A connector built on the official TypeScript SDK. It reads a file from the MCP
// server at argv[2], keeps its login in the file argv[3], and when it needs
// consent prints the page's address and reads the callback address from stdin.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline/promises";

const require = createRequire(process.cwd() + "/");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { UnauthorizedError } = require("@modelcontextprotocol/sdk/client/auth.js");

const [server, loginFile] = process.argv.slice(2);
const login = existsSync(loginFile) ? JSON.parse(readFileSync(loginFile, "utf8")) : {};
const keep = (name) => (value) => writeFileSync(loginFile, JSON.stringify(Object.assign(login, { [name]: value })));
const redirectUrl = "https://connector.example/callback";

const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "SDK connector", redirect_uris: [redirectUrl], token_endpoint_auth_method: "client_secret_post" },
  clientInformation: () => login.client,
  saveClientInformation: keep("client"),
  tokens: () => login.tokens,
  saveTokens: keep("tokens"),
  codeVerifier: () => login.verifier,
  saveCodeVerifier: keep("verifier"),
  redirectToAuthorization: (page) => console.log("consent at " + page),
};
const transport = () => new StreamableHTTPClientTransport(new URL(server), { authProvider });

async function readFile(over) {
  const client = new Client({ name: "connector", version: "1" });
  await client.connect(over);
  const result = await client.callTool({ name: "fs_readFile", arguments: { path: "hello.txt" } });
  console.log(result.content[0].text);
  await client.close();
}

const first = transport();
try {
  await readFile(first);
} catch (error) {
  if (!(error instanceof UnauthorizedError)) throw error;
  const input = createInterface({ input: process.stdin });
  const callback = new URL(await input.question(""));
  input.close();
  await first.finishAuth(callback.searchParams.get("code"));
  await readFile(transport());
}
