// bridge's plugin for OpenCode. `bridge install` writes this file, and `bridge uninstall` removes it.
// It passes events to `bridge hook`, which decides everything, and carries out the replies.
import { execFile } from "node:child_process";

/** @type {{hook: string[], server: string[], timeout: number, unasked: string[], marker: string}} */
const setup = JSON.parse("SETUP");

/**
 * @typedef {{session?: string, continue?: boolean, agent?: string, model?: string}} CommandLine
 * @typedef {{context?: string, notice?: string, deny?: string, keepGoing?: string, started?: CommandLine}} Reply
 * @typedef {{agent?: string, model?: {providerID: string, modelID: string, variant?: string}}} Choice
 * @typedef {{type: string, text?: string, synthetic?: boolean, ignored?: boolean, id?: string, messageID?: string, sessionID?: string}} Part
 * @typedef {{info: Choice & {role: string, error?: {name: string, data?: {message?: string}}}, parts: Part[]}} Message
 * @typedef {{tool: string, sessionID: string, callID: string, args?: object}} Call
 * @typedef {Record<string, Record<string, (request?: object) => Promise<{data: any}>>>} Client
 */

const hookLimit = 15_000;
const wakeExit = 2;
/** When it approves automatically, the client answers its own dialog within this time, and no person sees that. */
const ownReplyTime = 300;
/** Plugins are loaded before the terminal's view, which may miss what it is told within this time. */
const viewStartTime = 30_000;
/** A waiter that started at once would slow the turn down, and can wake nobody before that has ended. */
const nextWaiterDelay = 1000;

/**
 * What each folder's last instance of the plugin knew. The client makes a new one at /connect, with the view unchanged.
 * @type {Map<string, {current: string, choice?: Choice}>}
 */
const remembered = new Map();

/** Marks text as coming from neither the user nor the tool. @param {string} text */
const framed = (text) => `<hook_context>\n${text}\n</hook_context>`;

/** @param {Part[]} parts */
const textOf = (parts) => parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");

/** @param {{client: Client, directory: string}} plugin */
export const Bridge = async ({ client, directory }) => {
  /** The conversation that the user has prompted last. */
  let current = remembered.get(directory)?.current ?? "";
  /** The agent and model of that prompt. */
  let choice = remembered.get(directory)?.choice;
  /** @type {CommandLine} */
  let started = {};
  /** How the turn in hand will have ended, or "" between turns. */
  let ending = "";
  /** @type {import("node:child_process").ChildProcess | undefined} */
  let waiter;
  /** The waiter's reply to the prompt that it has asked for. @type {Reply | undefined} */
  let wakeReply;
  /** Events reach bridge one at a time, in their order. @type {Promise<unknown>} */
  let queue = Promise.resolve();
  /** The calls that have begun and not finished. @type {Map<string, {tool: string, input: object, context?: string}>} */
  const calls = new Map();
  /** @type {Map<string, NodeJS.Timeout>} */
  const dialogs = new Map();
  /** The conversation that a wake has opened while the view was starting, until its first turn ends. */
  let unseen = "";
  const loaded = Date.now();
  let disposed = false;

  /**
   * @param {string[]} flags
   * @param {object} event
   * @param {number} timeout
   * @param {(code: unknown, stdout: string, stderr: string) => void} done
   */
  function run(flags, event, timeout, done) {
    const child = execFile(setup.hook[0], [...setup.hook.slice(1), ...flags], { timeout }, (error, stdout, stderr) => done(error?.code, stdout, stderr));
    child.stdin?.on("error", () => {}).end(JSON.stringify({ session: current, folder: directory, ...event }));
    return child;
  }

  /**
   * A hook that fails gives an empty reply, and so never stops the user's work.
   * @param {string} event
   * @param {string} session
   * @param {object | Promise<object>} [fields]
   * @returns {Promise<Reply>}
   */
  function tell(event, session, fields) {
    const aside = session !== current;
    const told = queue
      .then(async () => {
        const input = { event, aside, ...(await fields) };
        /** @type {Reply} */
        const reply = JSON.parse(await new Promise((resolve) => run([], input, hookLimit, (_, stdout) => resolve(stdout))));
        if (reply.notice && event !== "prompt") client.tui.showToast({ body: { message: reply.notice, variant: "info" } }).catch(() => {});
        return reply;
      })
      .catch(() => ({}));
    queue = told;
    return told;
  }

  function listen() {
    if (disposed) return;
    waiter ??= run(["--wait"], { event: "start" }, 0, async (code, reply, mail) => {
      // A shell that misses the launcher, and a crash, exit with the same code. Only bridge prints a reply.
      const woken = code === wakeExit && reply.startsWith("{");
      if (woken) await prompt(mail.trim(), reply);
      waiter = undefined;
      if (woken) setTimeout(listen, nextWaiterDelay).unref();
    });
  }

  /** @param {string} id @param {number} [limit] @returns {Promise<Message[]>} */
  const messages = async (id, limit) => (await client.session.messages({ path: { id }, query: { limit } })).data ?? [];

  /** The conversation that the client was started with, if any. @returns {Promise<string | undefined>} */
  async function resumed() {
    /** @type {{id: string, parentID?: string, time: {updated: number}}[]} */
    const earlier = started.continue ? (await client.session.list()).data : [];
    return started.session ?? earlier.filter((each) => !each.parentID).sort((a, b) => b.time.updated - a.time.updated)[0]?.id;
  }

  async function start() {
    started = (await tell("start", current)).started ?? {};
    const session = await resumed().catch(() => undefined);
    if (session && !current) {
      current = session;
      await tell("start", session);
    }
    listen();
  }

  /** @param {string} sessionID */
  const show = (sessionID) => client.tui.publish({ body: { type: "tui.session.select", properties: { sessionID } } }).catch(() => {});

  async function openConversation() {
    const sessionID = (await client.session.create({ body: {} })).data.id;
    if (Date.now() - loaded < viewStartTime) unseen = sessionID;
    await show(sessionID);
    return sessionID;
  }

  /** The user may have turned to another conversation, which a plugin is not told. @param {string} id */
  async function announce(id) {
    const title = (await client.session.get({ path: { id } })).data?.title ?? id;
    await client.tui.showToast({ body: { message: `bridge: a peer has woken "${title}"`, variant: "info" } });
  }

  /**
   * Begins a turn. Without the user's agent, that would leave plan mode.
   * @param {string} context
   * @param {string} [reply] What the waiter has printed, if it has answered this prompt's event.
   */
  async function prompt(context, reply) {
    try {
      wakeReply = reply ? JSON.parse(reply) : undefined;
      const known = current;
      const id = known || (await openConversation());
      const [providerID, ...modelID] = started.model?.split("/") ?? [];
      const { agent, model } = choice ??
        (await messages(id)).findLast((message) => message.info.role === "user")?.info ?? {
          agent: started.agent,
          model: providerID ? { providerID, modelID: modelID.join("/") } : undefined,
        };
      const parts = [{ type: "text", text: setup.marker }, { type: "text", text: framed(context), synthetic: true }];
      await client.session.promptAsync({ path: { id }, body: { agent, model, variant: model?.variant, parts }, throwOnError: true });
      if (reply && known) announce(id).catch(() => {});
    } catch {
      wakeReply = undefined;
      await tell("wake.failed", current);
    }
  }

  /** @param {string} session */
  async function endTurn(session) {
    const event = ending;
    ending = unseen = "";
    calls.clear();
    const words = messages(session, 1).then(([last]) => ({ text: last?.info.error?.data?.message ?? textOf(last?.parts ?? []) }));
    const { keepGoing } = await tell(event, session, words.catch(() => ({})));
    listen();
    if (keepGoing) await prompt(keepGoing);
  }

  void start();

  return {
    /** The user's own permissions come last, and so win. @param {{mcp?: Record<string, object>, permission?: object | string}} config */
    async config(config) {
      config.mcp = { ...config.mcp, bridge: { ...config.mcp?.bridge, type: "local", command: setup.server, timeout: setup.timeout } };
      const own = typeof config.permission === "string" ? { "*": config.permission } : config.permission;
      config.permission = { "bridge_*": "ask", ...Object.fromEntries(setup.unasked.map((tool) => [`bridge_${tool}`, "allow"])), ...own };
    },

    /** @param {{sessionID: string}} input @param {{message: Choice & {id: string}, parts: Part[]}} output */
    async "chat.message"({ sessionID }, { message, parts }) {
      if (sessionID !== current && (await client.session.get({ path: { id: sessionID } })).data?.parentID) return;
      [current, choice, ending] = [sessionID, message, "idle"];
      const answered = parts[0]?.text === setup.marker ? wakeReply : undefined;
      if (answered) wakeReply = undefined;
      const { context, notice } = answered ?? (await tell("prompt", sessionID, { text: textOf(parts) }));
      // Parts are ordered by their ids. The user sees no synthetic one, and the model no ignored one.
      const part = () => ({ id: `${parts.at(-1)?.id}b`, messageID: message.id, sessionID, type: "text" });
      if (notice) parts.push({ ...part(), text: notice, ignored: true });
      if (context) parts.push({ ...part(), text: framed(context), synthetic: true });
      if (!answered) listen();
    },

    /** @param {Call} call @param {{args: object}} output */
    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      const { deny, context } = await tell("tool.before", sessionID, { tool, call: callID, input: args });
      if (deny) throw new Error(deny);
      calls.set(callID, { tool, input: args, context });
    },

    /** @param {Call} call @param {{output?: string, content?: Part[]} | undefined} result */
    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      if (!result) return;
      const { context } = await tell("tool.after", sessionID, { tool, call: callID, input: args });
      const text = [calls.get(callID)?.context, context].filter(Boolean).join("\n\n");
      calls.delete(callID);
      if (text && result.content) result.content.push({ type: "text", text: framed(text) });
      else if (text) result.output += `\n\n${framed(text)}`;
    },

    /** @param {{event: {type: string, properties: any}}} input */
    async event({ event: { type, properties } }) {
      const session = properties.sessionID;
      if (session === unseen && session === current && /^session\.(status|idle)$|\.asked$/.test(type)) void show(session);
      if (type === "permission.asked" || type === "question.asked") {
        const { tool = properties.permission, input } = calls.get(properties.tool?.callID) ?? {};
        const opened = () => tell("dialog.opened", session, { tool, input, text: properties.questions?.[0]?.question });
        dialogs.set(properties.id, setTimeout(opened, ownReplyTime));
      } else if (/^(permission|question)\.(replied|rejected)$/.test(type)) {
        clearTimeout(dialogs.get(properties.requestID));
        dialogs.delete(properties.requestID);
        if (session === current && ending && (properties.reply === "reject" || type === "question.rejected")) ending = "interrupted";
        await tell("dialog.closed", session);
      } else if (session !== current || !ending) {
        return;
      } else if (type === "session.error") {
        ending = properties.error?.name === "MessageAbortedError" ? "interrupted" : "failed";
      } else if (type === "session.idle") {
        await endTurn(session);
      }
    },

    async dispose() {
      disposed = true;
      remembered.set(directory, { current, choice });
      waiter?.kill();
      await tell("end", current);
    },
  };
};
