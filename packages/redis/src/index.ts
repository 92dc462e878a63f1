export { RedisSetupError } from "./RedisSetupError.ts"
/** The Redis store: one server, Sentinel or Cluster. */
export * as RedisStore from "./RedisStore.ts"
