// Hands OpenCode's events to twiceshy. Written by `twiceshy init`; `twiceshy uninstall` removes it.
// OpenCode stops a call, or fails a prompt, when a hook throws. So nothing here throws, except to deny a call.
import { execFile } from "node:child_process";

/** @typedef {Record<string, any>} Fields */

/**
 * @typedef {object} Answer
 * @property {string} [reason] Why the call is denied, or the agent is sent back.
 * @property {string} [briefing] For the system prompt.
 * @property {string} [context] For the model.
 * @property {string} [notice] For the person.
 */

/**
 * @typedef {object} Session
 * @property {string} id
 * @property {string} root The conversation. For a subagent it is not `id`.
 * @property {Fields | undefined} info What OpenCode knows of the session.
 * @property {string} briefing
 * @property {boolean} isBriefed
 * @property {boolean} wasSentBack In this turn.
 * @property {string[]} context What the model has yet to be told.
 * @property {Set<string>} running The ids of the calls that were let through and have no result yet.
 * @property {Set<string>} carriers The ids of the scripts that are running.
 */

/** @typedef {{ tool: string, call: string, tool_input: unknown, servers: string[] }} Call */

const BINARY = "__BINARY__";
const TIMEOUT_MS = 10_000;
/** This tool runs a script that calls other tools, and the hooks fire again for each of those. */
const CARRIER = "execute";

/**
 * Gives `undefined` if twiceshy is missing, fails or hangs.
 * @param {Fields} payload
 * @returns {Promise<Answer | undefined>}
 */
async function run(payload) {
  const options = { timeout: TIMEOUT_MS, killSignal: /** @type {const} */ ("SIGKILL"), windowsHide: true };
  try {
    const output = await new Promise((done, fail) => {
      const child = execFile(BINARY, ["hook", "opencode"], options, (error, out) => (error ? fail(error) : done(out)));
      child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
    });
    return JSON.parse(output || "{}");
  } catch {
    return undefined;
  }
}

/**
 * Makes a hook that never throws.
 * @template T
 * @param {(first: Fields, second: Fields) => Promise<T>} hook
 * @returns {(first: Fields, second: Fields) => Promise<T | undefined>}
 */
function harmless(hook) {
  return async (first, second) => {
    try {
      return await hook(first, second);
    } catch {
      return undefined;
    }
  };
}

/**
 * Makes a hook that throws only the reason that `judge` returns.
 * @param {(first: Fields, second: Fields) => Promise<string | undefined>} judge
 * @returns {(first: Fields, second: Fields) => Promise<void>}
 */
function denying(judge) {
  return async (first, second) => {
    const reason = await harmless(judge)(first, second);
    if (reason) throw new Error(reason);
  };
}

/**
 * @param {string | Fields[] | undefined} content
 * @returns {string}
 */
function textOf(content) {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

/**
 * Empties the list.
 * @param {string[]} texts
 * @returns {string}
 */
function take(texts) {
  return texts.splice(0).join("\n\n");
}

/** What both versions do in the same way, for the sessions in one folder. */
class Bridge {
  /** @type {Map<string, Session>} */
  sessions = new Map();
  shell = process.env.SHELL;

  /**
   * @param {string} directory
   * @param {(id: string) => Promise<Fields | undefined>} describe
   */
  constructor(directory, describe) {
    this.directory = directory;
    this.describe = describe;
  }

  /**
   * @param {string} id
   * @returns {Promise<Session>}
   */
  async session(id) {
    const known = this.sessions.get(id);
    if (known) return known;
    const info = await this.describe(id).catch(() => undefined);
    const root = info?.parentID ? (await this.session(info.parentID)).root : id;
    const blank = { briefing: "", isBriefed: false, wasSentBack: false, running: new Set(), carriers: new Set() };
    // Another hook may have been quicker.
    const session = this.sessions.get(id) ?? { id, root, info, context: [], ...blank };
    this.sessions.set(id, session);
    return session;
  }

  /**
   * @param {Session} session
   * @param {string} hook
   * @param {Fields} fields
   * @returns {Promise<Answer | undefined>}
   */
  async send(session, hook, fields) {
    const subagent = session.id === session.root ? undefined : session.id;
    const { directory, shell } = this;
    const answer = await run({ hook, session: session.root, subagent, directory, shell, ...fields });
    if (answer?.context) session.context.push(answer.context);
    return answer;
  }

  /**
   * @param {Session} session
   * @param {string} prompt
   * @param {boolean} typed
   */
  async prompt(session, prompt, typed) {
    const opening = !session.isBriefed;
    session.wasSentBack = false;
    // Without its description, a session could be a subagent's.
    const answer = await this.send(session, "prompt", { prompt, typed: typed && Boolean(session.info), opening });
    if (opening && answer) Object.assign(session, { briefing: answer.briefing ?? "", isBriefed: true });
    return answer;
  }

  /**
   * @param {Session} session
   * @param {Call} call
   */
  async before(session, call) {
    if (call.tool === CARRIER) {
      session.carriers.add(call.call);
      return undefined;
    }
    const answer = await this.send(session, "before", { ...call, carried: session.carriers.has(call.call) });
    if (!answer?.reason) session.running.add(call.call);
    return answer;
  }

  /**
   * @param {Session} session
   * @param {Call} call
   * @param {{ output: string, failed: boolean }} result
   */
  async after(session, call, result) {
    session.running.delete(call.call);
    if (call.tool === CARRIER) {
      session.carriers.delete(call.call);
      return undefined;
    }
    return this.send(session, "after", { ...call, ...result, carried: session.carriers.has(call.call) });
  }

  /**
   * @param {Session} session
   * @param {string} reply
   * @param {boolean} canGoOn
   */
  async idle(session, reply, canGoOn) {
    if (session.id !== session.root) return undefined;
    const answer = await this.send(session, "idle", { reply, again: session.wasSentBack || !canGoOn });
    if (answer?.reason) session.wasSentBack = true;
    return answer;
  }

  /** @param {string} id */
  async compacted(id) {
    const session = await this.session(id);
    // The briefing stays in the system prompt, and the next prompt brings it up to date.
    session.isBriefed = false;
    await this.send(session, "compaction", {});
  }
}

/**
 * The hooks of OpenCode 1.
 * @param {Fields} ctx
 * @returns {Promise<Fields>}
 */
async function server({ client, directory }) {
  const bridge = new Bridge(directory, async (id) => (await client.session.get({ path: { id } })).data);
  // `opencode run` exits as soon as the agent is idle.
  const isRun = process.argv.includes("run") && !process.argv.some((word) => ["-i", "--interactive"].includes(word));
  /** @type {Map<string, { message: Fields, reply: string, isComplete: boolean }>} */
  const turns = new Map();
  /** The sessions whose next message is the text of a slash command. */
  const commands = new Set();
  /** OpenCode does not wait for the handlers of its events. */
  const unfinished = new Set();
  /** @type {string[]} */
  let servers = [];

  /** @param {Answer | undefined} answer */
  function show(answer) {
    if (answer?.notice) client.tui.showToast({ body: { message: answer.notice, variant: "info" } }).catch(() => {});
  }

  /** @param {Fields} part */
  async function followPart(part) {
    const [turn, session] = [turns.get(part.sessionID), bridge.sessions.get(part.sessionID)];
    if (turn && part.type === "step-start") Object.assign(turn, { reply: "", isComplete: false });
    if (turn && part.type === "text" && part.time?.end) turn.reply = part.text;
    if (turn && part.type === "step-finish") turn.isComplete = part.reason !== "tool-calls";
    // A tool that fails has no hook.
    if (part.state?.status === "error" && session?.running.has(part.callID)) {
      const call = { tool: part.tool, call: part.callID, tool_input: part.state.input, servers };
      show(await bridge.after(session, call, { output: part.state.error, failed: true }));
    }
  }

  /** @param {string} id */
  async function endTurn(id) {
    const turn = turns.get(id);
    turns.delete(id);
    // A session is also idle after Esc, an error, a refused call and a compaction.
    if (!turn?.isComplete) return;
    const session = await bridge.session(id);
    const answer = await bridge.idle(session, turn.reply, !isRun);
    show(answer);
    if (!answer?.reason) return;
    if (isRun || turns.has(id)) {
      session.context.push(answer.reason);
      return;
    }
    // Otherwise the default agent would go on, which may edit although the user has chosen one that only plans.
    const { agent, model } = turn.message;
    const parts = [{ type: "text", text: answer.reason, synthetic: true }];
    await client.session.promptAsync({ path: { id }, body: { agent, model, variant: model.variant, parts } });
  }

  const follow = harmless(async ({ type, properties }) => {
    if (type === "message.part.updated") await followPart(properties.part);
    if (type === "session.idle") await endTurn(properties.sessionID);
    if (type === "session.compacted") await bridge.compacted(properties.sessionID);
  });

  return {
    config: harmless(async (config) => {
      servers = Object.keys(config.mcp ?? {});
      bridge.shell = config.shell ?? bridge.shell;
    }),
    event: harmless(async ({ event }) => {
      const handler = follow(event, {});
      unfinished.add(handler);
      await handler;
      unfinished.delete(handler);
    }),
    dispose: harmless(() => Promise.all(unfinished)),
    "command.execute.before": harmless(async ({ sessionID }) => commands.add(sessionID)),
    "chat.message": harmless(async ({ sessionID }, { message, parts }) => {
      turns.set(sessionID, { message, reply: "", isComplete: false });
      const isCommand = commands.delete(sessionID);
      const own = parts.filter((/** @type {Fields} */ part) => !part.synthetic);
      if (own.length === 0) return;
      const session = await bridge.session(sessionID);
      // This is how `run --attach` shows.
      const forbidsQuestions = (/** @type {Fields} */ rule) => rule.permission === "question" && rule.action === "deny";
      const typed = !isRun && !isCommand && !session.info?.permission?.some(forbidsQuestions);
      show(await bridge.prompt(session, textOf(own), typed));
      const [text, id] = [take(session.context), `${parts.at(-1).id}t`];
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    }),
    "experimental.chat.system.transform": harmless(async ({ sessionID }, { system }) => {
      const briefing = bridge.sessions.get(sessionID)?.briefing;
      if (briefing) system.push(briefing);
    }),
    "tool.execute.before": denying(async ({ sessionID, tool, callID }, { args }) => {
      const call = { tool, call: callID, tool_input: args, servers };
      const answer = await bridge.before(await bridge.session(sessionID), call);
      show(answer);
      return answer?.reason;
    }),
    "tool.execute.after": harmless(async ({ sessionID, tool, callID, args }, result) => {
      const [session, call] = [await bridge.session(sessionID), { tool, call: callID, tool_input: args, servers }];
      // A command that was killed has the exit code `null`.
      const failed = result.isError === true || (result.metadata?.exit !== undefined && result.metadata.exit !== 0);
      show(await bridge.after(session, call, { output: textOf(result.output ?? result.content), failed }));
      if (session.context.length === 0 || session.carriers.has(callID)) return;
      // An MCP tool's result has parts.
      if (result.content) result.content.push({ type: "text", text: take(session.context) });
      else result.output += `\n\n${take(session.context)}`;
    }),
  };
}

/**
 * The hooks of OpenCode 2.
 * @param {Fields} ctx
 * @returns {Promise<void>}
 */
async function setup(ctx) {
  // OpenCode 1 calls this too.
  if (!ctx.tool) return;
  const bridge = new Bridge(ctx.location.directory, async (sessionID) => ctx.session.get({ sessionID }));
  /**
   * The person sees a notice only as the description of a message to the model, so it waits for the next one.
   * @type {Map<string, string[]>}
   */
  const notices = new Map();

  /**
   * @param {Session} session
   * @param {Answer | undefined} answer
   */
  function note({ root }, answer) {
    if (answer?.notice) notices.set(root, [...(notices.get(root) ?? []), answer.notice]);
  }

  /**
   * @param {Session} session
   * @param {string} text
   * @param {boolean} resume
   */
  async function tell({ id }, text, resume) {
    const description = take(notices.get(id) ?? []) || undefined;
    if (!text && !description) return;
    await ctx.session.synthetic({ sessionID: id, text: text || description, description, resume });
  }

  /**
   * @param {Fields} event
   * @returns {Promise<Call>}
   */
  async function callOf({ tool, id, input }) {
    // The name of an MCP tool is SERVER_TOOL.
    const listed = tool.includes("_") ? await ctx.mcp.list().catch(() => undefined) : undefined;
    const servers = listed?.data?.map((/** @type {Fields} */ server) => server.name) ?? [];
    return { tool, call: id, tool_input: input, servers };
  }

  const onPrompt = harmless(async ({ sessionID, prompt }) => {
    const session = await bridge.session(sessionID);
    // Only an interface for people sends the list of agents that the prompt mentions.
    note(session, await bridge.prompt(session, prompt.text, Array.isArray(prompt.agents)));
    await tell(session, take(session.context), false);
  });
  const onContext = harmless(async ({ sessionID, system }) => {
    const text = bridge.sessions.get(sessionID)?.briefing;
    if (text) system.push({ type: "text", text });
  });
  const onIdle = harmless(async ({ sessionID }) => {
    const session = await bridge.session(sessionID);
    const messages = await ctx.session.context({ sessionID });
    const last = messages.findLast((/** @type {Fields} */ message) => message.type === "assistant");
    const answer = await bridge.idle(session, textOf(last?.content), true);
    note(session, answer);
    if (answer?.reason) await tell(session, answer.reason, true);
  });
  const beforeTool = denying(async (event) => {
    const session = await bridge.session(event.sessionID);
    const answer = await bridge.before(session, await callOf(event));
    // The person is shown the reason for a denial anyway.
    if (!answer?.reason) note(session, answer);
    return answer?.reason;
  });
  const afterTool = harmless(async (event) => {
    const [session, { result, error }] = [await bridge.session(event.sessionID), event];
    const failed = !result || ["exit", "signal", "timeout"].some((key) => result.metadata?.[key]);
    const output = result ? textOf(result.content) : error.message;
    note(session, await bridge.after(session, await callOf(event), { output, failed }));
    if (!result?.content || session.context.length === 0 || session.carriers.has(event.id)) return;
    const parts = typeof result.content === "string" ? [{ type: "text", text: result.content }] : result.content;
    event.result = { ...result, content: [...parts, { type: "text", text: take(session.context) }] };
  });

  await ctx.tool.hook("execute.before", beforeTool);
  await ctx.tool.hook("execute.after", afterTool);
  await ctx.session.hook("prompt", onPrompt);
  await ctx.session.hook("context", onContext);
  await ctx.session.hook("compaction", harmless(({ sessionID }) => bridge.compacted(sessionID)));
  await ctx.session.hook("experimental.idle", onIdle);
}

export default { id: "twiceshy", server, setup };
