/** The suite that any `CacheStore` must pass. */

/** An application as `Laws.checkApp` takes it. */
export type * as App from "./App.ts"
/** What can be seen of a cache from outside, which is all that a law judges. */
export type * as History from "./History.ts"
/** The laws, the simulator that checks them, and the judge of a recorded history. */
export * as Laws from "./Laws.ts"
/** One run of the simulator, as plain data. */
export type * as Scenario from "./Scenario.ts"
export * as StoreContract from "./StoreContract.ts"
/** A store for tests, with faults to order and a log of its calls. */
export * as TestStore from "./TestStore.ts"
