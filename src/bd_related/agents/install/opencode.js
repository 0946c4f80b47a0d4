// Written by `bd-related setup opencode`, which also replaces and removes it.
import { execFile } from "node:child_process"

const [program, ...words] = "@BD_RELATED@"
const TOOLS = /^(bash|edit|write|multiedit|apply_patch|.*_(claim|update|close|create))$/

function ask(payload) {
  return new Promise((resolve) => {
    const hook = execFile(program, words, { timeout: 10_000 }, (_, output) => resolve(output))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify(payload))
  })
}

export const BdRelated = async ({ directory }) => ({
  event: async ({ event }) => {
    if (event.type === "session.compacted") {
      await ask({ hook_event_name: "PostCompact", session_id: event.properties.sessionID })
    }
  },
  "tool.execute.after": async (call, result) => {
    if (!TOOLS.test(call.tool) || typeof result?.output !== "string") return
    const payload = { session_id: call.sessionID, cwd: directory, tool_name: call.tool, tool_input: call.args }
    const reply = await ask({ ...payload, tool_response: result.output })
    if (reply) result.output += `\n\n${JSON.parse(reply).hookSpecificOutput.additionalContext}`
  },
})
