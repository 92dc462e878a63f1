import { StoreError } from "@seawall/core"
import { RedisSetupError } from "../../RedisSetupError.ts"

/** The replies of a server that cannot serve as a primary just now. */
export const UNFIT = /^(READONLY|LOADING|MASTERDOWN|BUSY |MISCONF|NOREPLICAS|CLUSTERDOWN The cluster is down)/

/** The replies of a Cluster node that does not hold a key, or holds only some of a call's. */
export const ELSEWHERE = /^(MOVED|ASK|TRYAGAIN)\b/

/** An error reply: Redis is there, and would not run the command. */
export class Refusal extends StoreError {
  /** Redis's own words, which start with a code such as `MOVED`. */
  readonly reply: string

  constructor(server: string, reply: string) {
    super({ message: `${server} answered "${reply}"`, transient: UNFIT.test(reply) })
    this.reply = reply
  }
}

/** The connection ended after the command was sent, so it may have run, or may yet. */
export class Unanswered extends StoreError {
  constructor(message: string) {
    super({ message, transient: true })
  }
}

/** The connection works, but is too far behind for a command that somebody waits on. */
export class Overdue extends StoreError {}

/** Why a connection could not be made or kept. */
export type Failure = StoreError | RedisSetupError

/** Throws for a mistake in the set-up. */
export const refuse = (message: string): never => {
  throw new RedisSetupError({ message })
}

/** Whether an error is a reply that matches. */
export const isRefusal = (error: unknown, pattern: RegExp): error is Refusal =>
  error instanceof Refusal && pattern.test(error.reply)

/** For `catch`: gives `value` in place of a reply that matches. */
export const ifRefused =
  <A>(pattern: RegExp, value: A) =>
  (error: unknown): A | Promise<never> =>
    isRefusal(error, pattern) ? value : Promise.reject(error)

const remedies: ReadonlyArray<readonly [RegExp, string]> = [
  [/^WRONGPASS/, "Check the user name and the password."],
  [/^NOAUTH/, "It needs a password."],
  [/^NOPERM/, "Allow that command in the user's ACL."],
  [/^ERR (DB index|invalid DB index|SELECT is not allowed)/, "Check the db number."],
  [/^ERR This instance has cluster support disabled/, "Use RedisStore.layer for a single server."],
  [/^ERR No such master/, "Check the name that was given to layerSentinel."],
  [
    /^ERR unknown command/,
    "Seawall needs that command. Check that it is Redis 7 or later, the kind of server that this layer is for, and that the command is not renamed.",
  ],
  [/^DENIED/, "It is in protected mode: give it a password."],
]

/** Tells, among the reasons why a connection could not be set up, those that waiting will not cure. */
export const diagnose = (error: unknown): Failure => {
  const remedy = remedies.find(([pattern]) => isRefusal(error, pattern))?.[1]
  if (remedy !== undefined) return new RedisSetupError({ message: `${(error as Refusal).message}. ${remedy}` })
  if (error instanceof StoreError || error instanceof RedisSetupError) return error
  return new StoreError({ message: `Redis gave an answer that could not be read (${(error as Error).name})` })
}

const tlsRemedies: ReadonlyArray<readonly [RegExp, string]> = [
  [/ALTNAME_INVALID/, "Its certificate is for another name: connect by that name, or give it as tls: { servername }."],
  [/^CERT_HAS_EXPIRED/, "Renew its certificate."],
  // An alert is the server's verdict on us.
  [
    /ALERT_(.*CERTIFICATE|UNKNOWN_CA|HANDSHAKE_FAILURE)/,
    "It wants a client certificate that it trusts: give one, with its key, as tls: { cert, key }.",
  ],
  [/KEY_VALUES_MISMATCH|^ERR_OSSL_(PEM|BAD_DECRYPT)/, "Check that tls: { cert, key } are a pair, in PEM."],
  [
    /CERT|SELF_SIGNED|UNABLE_TO_(VERIFY|GET)|^ERR_(TLS|SSL|OSSL)_/,
    "Check that it speaks TLS, and give a private authority's or a self-signed certificate as tls: { ca }.",
  ],
]

/** The mistake that a socket's error code shows in the set-up of TLS, if any. */
export const diagnoseTls = (label: string, code = ""): RedisSetupError | undefined => {
  const remedy = tlsRemedies.find(([pattern]) => pattern.test(code))?.[1]
  return remedy === undefined
    ? remedy
    : new RedisSetupError({ message: `TLS with ${label} failed (${code}). ${remedy}` })
}
