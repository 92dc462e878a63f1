// The bounds that the laws state, in milliseconds. None is imported, so that a change in the engine cannot move it.

/** How long another node's local tier or Bloom mirror may lag. */
export const FEED_LAG_MS = 2_000
/** For how long after losing the store a node may vouch for what that has lost. */
export const VOUCHING_MS = 30_000
/** How long a write's intent lasts. It is renewed every third of that. */
export const INTENT_MS = 5_000
/** How long a waiter may take to notice that a key is free, when the feed does not tell it. */
export const NOTICE_MS = 100
/** How long a node that is in touch with the store may take to replay what it owes. */
export const REPLAY_MS = 1_000
/** How long after its timeout a lookup that will not stop keeps its lease. */
export const GRACE_MS = 250
/** How long an audit gives a change to be announced. */
export const AUDIT_GRACE_MS = 1_000
