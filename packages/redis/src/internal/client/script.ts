import { createHash } from "node:crypto"
import type { Request } from "./request.ts"
import { isRefusal } from "./failures.ts"

/** A Lua script. */
export interface Script {
  readonly source: string
  readonly sha: string
}

/** A command, which may be a call of a script by its hash. */
export interface Call extends Request {
  readonly script?: Script | undefined
}

export const script = (source: string): Script => ({ source, sha: createHash("sha1").update(source).digest("hex") })

/** A call of a script. */
export const invoke = (script: Script, keys: ReadonlyArray<string>, args: Request["args"], hurried = false): Call => ({
  name: "evalsha",
  args: [script.sha, String(keys.length), ...keys, ...args],
  script,
  hurried,
})

/** Sends a call, and once more with its source if Redis has lost the script, in which case nothing ran. */
export const sendCall = <Reply>(send: (request: Request) => Promise<Reply>, call: Call): Promise<Reply> => {
  const { script } = call
  if (script === undefined) return send(call)
  return send(call).catch((error) => {
    if (!isRefusal(error, /^NOSCRIPT/)) throw error
    return send({ ...call, name: "eval", args: call.args.with(0, script.source) })
  })
}
