/**
 * The error of a table that cannot be watched as it is set up.
 *
 * @module
 */
import * as Data from "effect/Data"

/**
 * The table, a column, a trigger or a grant is missing or wrong. A Postgres that is merely down gives a `SqlError`
 * instead. The message gives the cause and the remedy.
 */
export class PostgresSetupError extends Data.TaggedError("PostgresSetupError")<{ readonly message: string }> {}
