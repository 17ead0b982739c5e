// Tenet's guard and permissions, for your own conversations. Where Tenet is not installed, the guard is off.
import { spawnSync } from "node:child_process"

const POLICY = [
  // POLICY
]

const covers = (pattern, text) =>
  new RegExp(`^${pattern.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*")}$`, "s").test(text)
const patterns = (rules) => Object.entries(typeof rules === "string" ? { "*": rules } : (rules ?? {}))

// The last matching rule wins. So each of Tenet's goes last, but an `ask` lifts none of the user's denials.
function withPolicy(permission) {
  const merged = Object.fromEntries(patterns(permission))
  for (const [tool, pattern, action] of POLICY) {
    const theirs = Object.entries(merged).flatMap(([name, rules]) => (covers(name, tool) ? patterns(rules) : []))
    if (theirs.findLast(([other]) => covers(other, pattern))?.[1] === "deny") continue
    const narrower = theirs.filter(([other, said]) => said === "deny" && covers(pattern, other))
    const rules = new Map()
    for (const [key, said] of [...theirs, [pattern, action], ...narrower]) {
      rules.delete(key)
      rules.set(key, said)
    }
    delete merged[tool]
    merged[tool] = Object.keys(Object.fromEntries(rules)).join() === "*" ? rules.get("*") : Object.fromEntries(rules)
  }
  return merged
}

export const Tenet = async ({ client, directory }) => {
  let servers = []
  const briefed = new Set()

  function hook(event, session_id, fields) {
    const input = JSON.stringify({ session_id, cwd: directory, servers, ...fields })
    const done = spawnSync("tenet", ["hook", event, "--cli=opencode"], { cwd: directory, input, timeout: 30_000 })
    if (done.status === 0) return JSON.parse(done.stdout.toString().trim() || "{}").hookSpecificOutput ?? {}
    if (done.error?.code === "ENOENT" || event !== "PreToolUse") return {}
    throw new Error(`Tenet's guard failed, so this was not run. ${done.stderr ?? done.error}`)
  }

  // The user's conversation, of which a subagent's is part.
  async function top(id) {
    const parent = (await client.session.get({ path: { id } })).data.parentID
    return parent ? top(parent) : id
  }

  return {
    config: async (config) => {
      servers = Object.keys(config.mcp ?? {})
      config.permission = withPolicy(config.permission)
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.find((part) => part.type === "text" && !part.synthetic)
      // A subagent's prompt is the model's, so it must not count as an authorisation.
      if (!typed || (await top(sessionID)) !== sessionID) return
      const state = briefed.has(sessionID) ? {} : hook("SessionStart", sessionID, { source: "startup" })
      briefed.add(sessionID)
      const said = [state, hook("UserPromptSubmit", sessionID, { prompt: typed.text })]
      const text = said.flatMap((answer) => answer.additionalContext || []).join("\n\n")
      if (text) parts.push({ ...typed, id: `${typed.id}t`, text, synthetic: true })
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      const answer = hook("PreToolUse", await top(sessionID), { tool_name: tool, tool_input: args ?? {} })
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.TENET_OPENCODE_SESSION = await top(sessionID) // `tenet authorize` refuses an agent.
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") briefed.delete(event.properties.sessionID)
    },
  }
}
