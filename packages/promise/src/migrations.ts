/**
 * The SQL of `seawall.postgres`, for a database whose tables the application does not own.
 *
 * @module
 */
import { checking } from "./internal/errors.ts"
import { importPostgres } from "./internal/postgres.ts"
import type { PostgresOptions } from "./Seawall.ts"

/**
 * What `seawall.postgres` installs, as one statement for a migration. `watchers` are the roles that will run it with `install: false`.
 *
 * @example
 * ```ts
 * import { installSql } from "@seawall/promise"
 *
 * console.log(await installSql({ name: "shop", tables: ["products"] }, { watchers: ["shop_app"] }))
 * ```
 */
export const installSql = (
  options: PostgresOptions,
  roles?: { readonly watchers?: ReadonlyArray<string> | undefined },
): Promise<string> => importPostgres().then(({ Postgres }) => checking(() => Postgres.installSql(options, roles)))

/**
 * The statement that removes those tables' triggers, and with a name's last table all the rest.
 *
 * @example
 * ```ts
 * import { uninstallSql } from "@seawall/promise"
 *
 * console.log(await uninstallSql({ name: "shop", tables: ["products"] }))
 * ```
 */
export const uninstallSql = (options: PostgresOptions): Promise<string> =>
  importPostgres().then(({ Postgres }) => checking(() => Postgres.uninstallSql(options)))
