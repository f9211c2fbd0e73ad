'use strict';

// Uses bridge through the official SDK, and prints what it saw.
// Arguments: the SDK's major version, then `stdio PROGRAM` or `http URL TOKEN`.

const [version, transport, target, token] = process.argv.slice(2);

const sdk =
  version === '1'
    ? {
        ...require('@modelcontextprotocol/sdk/client/index.js'),
        ...require('@modelcontextprotocol/sdk/client/stdio.js'),
        ...require('@modelcontextprotocol/sdk/client/streamableHttp.js'),
        elicit: require('@modelcontextprotocol/sdk/types.js').ElicitRequestSchema,
      }
    : {
        ...require('@modelcontextprotocol/client'),
        ...require('@modelcontextprotocol/client/stdio'),
        elicit: 'elicitation/create',
        options: { versionNegotiation: { mode: { pin: '2026-07-28' } } },
      };

async function main() {
  const seen = { questions: [], results: [] };
  const answers = [{ action: 'decline' }, { action: 'accept', content: {} }, { action: 'accept', content: { remember: true } }];
  const client = new sdk.Client({ name: 'sdk-client', version: '1' }, { capabilities: { elicitation: { form: {} } }, ...sdk.options });
  client.setRequestHandler(sdk.elicit, ({ params }) => {
    seen.questions.push(params.message);
    return answers.shift();
  });
  await client.connect(
    transport === 'stdio'
      ? new sdk.StdioClientTransport({ command: target, args: ['mcp'], env: process.env })
      : new sdk.StreamableHTTPClientTransport(new URL(target), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
  );
  const call = async (name, args) => {
    const { content, isError } = await client.callTool({ name, arguments: args });
    seen.results.push(`${isError ? 'failed' : 'ok'} ${content[0].text}`);
  };
  seen.tools = (await client.listTools()).tools.map(({ name }) => name);
  await call('mesh_start', { name: 'sdk' });
  await call('mesh_ask', { peer: 'shout', text: 'größe?' });
  await call('editor_read', { file: 'notes.txt' });
  for (const word of ['one', 'two', 'three', 'four']) {
    await call('edit_apply', { file: 'notes.txt', oldText: word, newText: word.toUpperCase() });
  }
  await call('mesh_peers', { colour: true });
  await client.close();
  console.log(JSON.stringify(seen));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
