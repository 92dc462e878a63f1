import type { Fault } from "../Fault.ts"
import { client } from "./client.ts"
import { load } from "./load.ts"
import { read } from "./read.ts"
import { redis } from "./redis.ts"
import { store } from "./store.ts"
import { strategies } from "./strategies.ts"
import { write } from "./write.ts"

/** Every fault that `pnpm mutate` plants. */
export const faults: ReadonlyArray<Fault> = [read, load, write, client, store, strategies, redis].flat()
