import type { Fault } from "../Fault.ts"
import { client } from "./client.ts"
import { load } from "./load.ts"
import { logs } from "./logs.ts"
import { machine } from "./machine.ts"
import { pool } from "./pool.ts"
import { postgres } from "./postgres.ts"
import { read } from "./read.ts"
import { redis } from "./redis.ts"
import { shelf } from "./shelf.ts"
import { sources } from "./sources.ts"
import { sql } from "./sql.ts"
import { stamps } from "./stamps.ts"
import { store } from "./store.ts"
import { strategies } from "./strategies.ts"
import { write } from "./write.ts"

/** Every fault that `pnpm mutate` plants. */
export const faults: ReadonlyArray<Fault> = [
  read,
  load,
  machine,
  write,
  client,
  store,
  strategies,
  logs,
  stamps,
  sources,
  shelf,
  redis,
  postgres,
  pool,
  sql,
].flat()
