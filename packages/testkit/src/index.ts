/** The suite that any `CacheStore` must pass. */
export * as StoreContract from "./StoreContract.ts"
/** A store for tests, with faults to order and a log of its calls. */
export * as TestStore from "./TestStore.ts"
