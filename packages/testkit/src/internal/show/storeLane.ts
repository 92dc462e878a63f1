import type { StoreEvent } from "../../History.ts"

const textOf = ({ node, operation, key, reply }: StoreEvent): string | undefined => {
  const refused = reply === "Refused"
  switch (operation) {
    case "Claim":
      if (reply === "Granted") return `leases ${key} to ${node}`
      if (reply === "Busy") return `tells ${node} that ${key} is busy`
      return reply === "Filled" ? `gives ${node} its entry of ${key}` : `hands ${key} off to ${node}`
    case "Renew":
      return refused ? `refuses ${node}'s renewal of ${key}` : undefined
    case "Commit":
      return `${refused ? "refuses" : "accepts"} ${node}'s commit of ${key}`
    case "Release":
      return refused ? undefined : `ends ${node}'s lease of ${key}`
    case "Intend":
      return `records ${node}'s intent on ${key}`
    case "Invalidate":
      return `invalidates ${key} for ${node}`
    case "Put":
      return `sets ${key} for ${node}`
    case "Expire":
      return `expires ${key} for ${node}`
    case "Stamp":
      return refused ? `refuses ${node} a stamp of ${key}` : `stamps ${key} for ${node}`
    case "clear":
      return key === undefined ? `is cleared for ${node}` : `clears ${key} for ${node}`
  }
}

/** What the store did. Renewals and polls are left out where they say nothing new. */
export const storeLines = (
  events: ReadonlyArray<StoreEvent>,
): Array<{ readonly at: number; readonly text: string }> => {
  const latest = new Map<string, string>()
  return events.flatMap((event) => {
    const text = textOf(event)
    if (text === undefined) return []
    const subject = JSON.stringify([event.node, event.key])
    const repeated = latest.get(subject) === text && (event.reply === "Busy" || event.operation === "Intend")
    latest.set(subject, text)
    return repeated ? [] : [{ at: event.at, text }]
  })
}
