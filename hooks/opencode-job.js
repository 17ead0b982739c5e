// Tenet's plugin for the OpenCode processes that it starts. $TENET_OPENCODE describes the call.
// It imports only built-ins, so that nothing has to be installed.
import { spawn } from "node:child_process"

const call = JSON.parse(process.env.TENET_OPENCODE)

const report = (type, fields) => process.stdout.write(JSON.stringify({ type, ...fields }) + "\n")

function hook(event, payload) {
  return new Promise((resolve, reject) => {
    const [program, ...args] = call.hook
    const env = { ...process.env, TENET_HOOK: "1" }
    const child = spawn(program, [...args, event, "--author", "--cli=opencode"], { env, stdio: ["pipe", "pipe", "inherit"] })
    const chunks = []
    child.stdout.on("data", (chunk) => chunks.push(chunk))
    child.on("error", reject)
    child.stdin.on("error", reject)
    child.on("close", (code) =>
      code === 0 ? resolve(Buffer.concat(chunks).toString()) : reject(new Error(`Tenet's ${event} hook failed.`)),
    )
    child.stdin.end(JSON.stringify(payload))
  }).then((text) => JSON.parse(text.trim() || "{}").hookSpecificOutput ?? {})
}

export const Tenet = async ({ client, directory }) => {
  const payload = (input, args) => ({
    session_id: input.sessionID,
    cwd: directory,
    servers: Object.keys(call.mcp),
    tool_name: input.tool,
    tool_input: args ?? {},
  })
  // What a hook hands over counts as delivered, so it is kept until there is somewhere to put it.
  const news = []
  const listen = async (event, given) => news.push((await hook(event, given).catch(() => ({}))).additionalContext ?? "")
  const told = () => news.splice(0).filter(Boolean).map((text) => `\n\n${text}`).join("")
  let compacted = false

  return {
    config: async (config) => {
      Object.assign(config, { permission: call.permission, mcp: call.mcp, instructions: call.instructions })
      config.default_agent = "build"
      config.agent = { build: call.system ? { prompt: call.system } : {} }
      report("tenet_ready")
    },
    "chat.message": async (input, output) => {
      if (Object.keys(call.mcp).length) {
        for (const [name, { status }] of Object.entries((await client.mcp.status()).data ?? {})) {
          if (status === "failed") report("tenet_dead_server", { name })
        }
      }
      if (!call.hook) return
      await listen("SessionStart", { session_id: input.sessionID, cwd: directory, source: "startup" })
      output.parts.find((part) => part.type === "text").text += told()
    },
    // The project's AGENTS.md is loaded whatever the switches say. For a critic, that is the author speaking.
    "experimental.chat.system.transform": async (_, output) => {
      if (call.hook) return
      output.system.forEach((text, at) => (output.system[at] = text.split("\nInstructions from: ")[0]))
    },
    "tool.execute.before": async (input, output) => {
      if (!call.hook) return
      const answer = await hook("PreToolUse", payload(input, output.args))
      if ((answer.permissionDecision ?? "allow") !== "allow") throw new Error(answer.permissionDecisionReason)
    },
    "tool.execute.after": async (input, output) => {
      if (!call.hook) {
        // Likewise, an AGENTS.md beside a file is appended to it.
        if (input.tool === "read" && output.metadata?.loaded?.length) {
          output.output = output.output.replace(/(\n<\/content>)\s*<system-reminder>[^]*$/, "$1")
        }
        return
      }
      if (compacted) await listen("SessionStart", { session_id: input.sessionID, cwd: directory, source: "compact" })
      compacted = false
      await listen("PostToolUse", payload(input, input.args))
      const text = told()
      if (text && Array.isArray(output.content)) output.content.push({ type: "text", text }) // From an MCP server.
      else if (text) output.output += text
    },
    "shell.env": async (_, output) => {
      Object.assign(output.env, { XDG_CONFIG_HOME: call.configHome, OPENCODE_CONFIG_CONTENT: "" })
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") compacted = true
      const status = event.type === "session.status" ? event.properties.status : {}
      if (status.type === "retry") {
        report("tenet_retry", { message: status.message, next: status.next, wait: status.next - Date.now() })
      }
    },
  }
}
