/**
 * A get takes any value that is new enough, and a refresh only its own process's load. A reload waits for no lease, and
 * a probe is a reload that stores nothing.
 */
export type Kind = "get" | "refresh" | "reload" | "probe"

/** Whether nobody is waiting on a caller of this kind. */
export const isBackground = (kind: Kind): boolean => kind === "reload" || kind === "probe"
