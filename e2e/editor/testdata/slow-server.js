// A language server that finds one error in every file. Files named late… get no answer until
// the file in its first argument exists. It lists the files that it is asked about in its second.
const fs = require("fs");
const [gate, log] = process.argv.slice(2);

function answer(id, result) {
  const body = JSON.stringify({ jsonrpc: "2.0", id, result });
  process.stdout.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
}

function handle({ id, method, params }) {
  if (method === "initialize") answer(id, { capabilities: { diagnosticProvider: {} } });
  if (method !== "textDocument/diagnostic") return;
  const { uri } = params.textDocument;
  if (uri.includes("/late") && !fs.existsSync(gate)) return;
  fs.appendFileSync(log, uri + "\n");
  const start = { line: 0, character: 0 };
  answer(id, { kind: "full", items: [{ range: { start, end: start }, severity: 1, message: "wrong ".repeat(320) }] });
}

let unread = "";
process.stdin.setEncoding("latin1").on("data", (chunk) => {
  unread += chunk;
  for (let header; (header = /^Content-Length: (\d+)\r\n[^{]*/.exec(unread)); ) {
    const end = header[0].length + Number(header[1]);
    if (unread.length < end) return;
    handle(JSON.parse(unread.slice(header[0].length, end)));
    unread = unread.slice(end);
  }
});
