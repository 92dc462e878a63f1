import { type Fault, inFile } from "../Fault.ts"

/** Faults that take out a fix of the Redis store. The simulator has no Redis, so a chaos run or a test must catch them. */
export const redis: ReadonlyArray<Fault> = [
  ...inFile("redis/src/internal/store/changes.ts", [
    {
      name: "a late set is stored",
      find: "return encodeOperations(names, operations, router.spans.script, deadline)",
      replace: "return encodeOperations(names, operations)",
      chaos: "--only late --seconds 12",
    },
  ]),
  ...inFile("redis/src/internal/client/router.ts", [
    {
      name: "a server is read while its loss is being made good",
      find: "call.changes ? primary.forChanges : primary.connection",
      replace: "primary.forChanges",
      test: "packages/redis/test/restarts.test.ts",
    },
  ]),
  ...inFile("redis/src/internal/client/sentinel.ts", [
    {
      name: "a process follows the Sentinels while others still use the old primary",
      find: "formatAddress(followed.address) !== formatAddress(old.address)",
      replace: "false",
      test: "packages/redis/test/sentinel.test.ts",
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
