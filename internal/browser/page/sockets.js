/**
 * Reports why each WebSocket closed, which the protocol leaves out. Unlike the other scripts, this
 * runs in the page's own world, before its scripts. It hides the binding through which it reports.
 * @param {string} binding
 */
function watchSockets(binding) {
  const report = Reflect.get(globalThis, binding);
  if (typeof report !== "function" || !Reflect.deleteProperty(globalThis, binding) || !globalThis.WebSocket) return;
  const { stringify } = JSON;
  const prefix = Math.random();
  let count = 0;
  globalThis.WebSocket = WebSocket.prototype.constructor = new Proxy(WebSocket, {
    construct(target, args, newTarget) {
      /** @type {WebSocket} */
      const socket = Reflect.construct(target, args, newTarget);
      const key = `${prefix}.${++count}`;
      report(stringify({ key, url: socket.url }));
      socket.addEventListener("close", ({ code, reason }) => report(stringify({ key, code, reason })));
      return socket;
    },
  });
}
