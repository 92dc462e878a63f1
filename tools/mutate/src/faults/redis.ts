import { type Fault, inFile } from "../Fault.ts"

/** Faults that take out a fix of the Redis store. The simulator has no Redis, so a chaos run must catch them. */
export const redis: ReadonlyArray<Fault> = [
  ...inFile("redis/src/internal/store/changes.ts", [
    {
      name: "a late set is stored",
      find: "return encodeOperations(names, operations, router.spans.script, deadline)",
      replace: "return encodeOperations(names, operations)",
      chaos: "--only late --seconds 12",
    },
  ]),
  ...inFile("redis/src/internal/store/feed.ts", [
    {
      name: "a thawed process takes its dead connections for an outage",
      find: "connection !== undefined || failingFrom > wokeAt",
      replace: "true",
      chaos: "--only thaw --seconds 12",
    },
  ]),
  ...inFile("redis/src/internal/recovery/recover.ts", [
    {
      name: "a snapshot is believed after a restart",
      find: "if (sealed && memory?.contradicts(record.name, reading) !== true) return undefined",
      replace: "return undefined",
      chaos: "--only snapshot --seconds 20",
    },
  ]),
]
