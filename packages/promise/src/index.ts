export type {
  Cache,
  Counts,
  ReadOptions,
  Stats,
  StrategyDescription,
  TransactionOptions,
  WriteOptions,
  Writer,
} from "./Cache.ts"
export type * from "./CacheOptions.ts"
export { createSeawall } from "./createSeawall.ts"
export { installSql, uninstallSql } from "./migrations.ts"
export type * from "./Seawall.ts"
export { type ErrorCode, SeawallError } from "./SeawallError.ts"
