/**
 * The error of a store that could never work as it is set up.
 *
 * @module
 */
import * as Data from "effect/Data"

/**
 * The URL, password, db number, ACL, certificate or kind of server is wrong. A Redis that is merely down is no such
 * error. The message gives the cause and the remedy, and never the password.
 */
export class RedisSetupError extends Data.TaggedError("RedisSetupError")<{ readonly message: string }> {}
