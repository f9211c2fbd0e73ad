'use strict';

// Lets a test act in a window, and look at it, without the extension under test.
// The body of a POST is that of an async function, and the response is its result.

const http = require('node:http');
const path = require('node:path');
const { text } = require('node:stream/consumers');
const vscode = require('vscode');

const AsyncFunction = (async () => {}).constructor;

exports.activate = () => {
  const server = http.createServer(async (request, response) => {
    try {
      const result = await AsyncFunction('vscode', 'require', await text(request))(vscode, require);
      response.end(JSON.stringify(result ?? null));
    } catch (error) {
      response.writeHead(500).end(error.stack ?? String(error));
    }
  });
  server.listen(path.join(process.env.DRIVER_SOCKETS, String(process.pid)));
};
