// Hands OpenClaw's events to twiceshy. Written by `twiceshy init`; `twiceshy uninstall` removes it.
// OpenClaw blocks a call when its hook throws or takes 15 seconds, so nothing here may do either.
import { execFile } from "node:child_process";

/** @typedef {Record<string, any>} Fields */

const BINARY = "__BINARY__";
const HOOKS = ["before_prompt_build", "before_tool_call", "after_tool_call", "before_agent_finalize"];

/**
 * Tool hooks are told no folder.
 * @type {Map<string, string>}
 */
const workspaces = new Map();

/**
 * @param {string} input
 * @returns {Promise<string>}
 */
function run(input) {
  return new Promise((done) => {
    const options = { timeout: 10_000, killSignal: /** @type {const} */ ("SIGKILL"), windowsHide: true };
    const child = execFile(BINARY, ["hook", "openclaw"], options, (error, output) => done(error ? "" : output));
    child.stdin?.on("error", () => {}).end(input);
  });
}

/**
 * @param {Fields} api
 * @param {string} hook
 * @param {Fields} event
 * @param {Fields} ctx
 * @returns {Promise<Fields | undefined>}
 */
async function forward(api, hook, event, ctx) {
  try {
    const agent = ctx.agentId ?? "main";
    if (ctx.workspaceDir) workspaces.set(agent, ctx.workspaceDir);
    const workspaceDir = workspaces.get(agent) ?? api.config?.agents?.defaults?.workspace;
    const payload = { hook, event: { ...event, messages: undefined }, ctx: { ...ctx, workspaceDir } };
    const { notice, ...answer } = JSON.parse((await run(JSON.stringify(payload))) || "{}");
    if (notice) api.logger?.info(notice);
    return Object.keys(answer).length > 0 ? answer : undefined;
  } catch {
    return undefined;
  }
}

export default {
  id: "twiceshy",
  /** @param {Fields} api */
  register(api) {
    for (const hook of HOOKS) {
      api.on(hook, (/** @type {Fields} */ event, /** @type {Fields} */ ctx) => forward(api, hook, event, ctx));
    }
  },
};
