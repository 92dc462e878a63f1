import { Laws } from "@seawall/testkit"

export const mutex = { name: "distributedMutex", options: { lease: 3_000 } }
export const local = (whenCutOff = "serve") => ({ name: "localTier", options: { ttl: 10_000, whenCutOff } })
export const lagging = { name: "mine", options: { lagsByFeed: true } }

export const history = (parts) => ({
  strategies: [mutex],
  ttlMs: 60_000,
  loadTimeoutMs: 30_000,
  roundTripMs: 10,
  skewMs: 0,
  ended: 1e6,
  calls: [],
  lookups: [],
  revisions: [],
  faults: [],
  ...parts,
})
export const broken = (law, parts) => Laws.judge(history(parts), [law]).length > 0
export const row = (version, at, exists = true, key = "x") => ({ key, version, exists, began: at, ended: at })
export const lookup = (node, began, ended, result = 1, key = "x") => ({ node, key, began, ended, result })
export const get = (node, began, answer, ended = began + 1, key = "x") => {
  return { node, member: "get", keys: [key], began, ended, outcome: { _tag: "Success", answers: [answer] } }
}
export const write = (node, began, version, key = "x") => {
  return {
    node,
    member: "write",
    keys: [key],
    versions: [version],
    began,
    ended: began + 2,
    outcome: { _tag: "Success" },
  }
}
export const fault = (kind, node, began, ended, key) => ({ kind, node, began, ended, key })
