/** Tracking on a pool of node-postgres. */
export * as NodePostgres from "./NodePostgres.ts"
/** Invalidation that follows the database's commits, whoever made them. */
export * as Postgres from "./Postgres.ts"
export { PostgresSetupError } from "./PostgresSetupError.ts"
export { withSqlTracking } from "./withSqlTracking.ts"
