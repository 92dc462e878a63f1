/**
 * The command connects as a visitor. An application's store writes a record to every primary, and after a restart it
 * repairs or drops what is there. A visitor does neither, so looking changes nothing, even under a mistyped prefix.
 *
 * @module
 */
import { StoreError } from "@seawall/core"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { ELSEWHERE, ifRefused } from "../internal/client/failures.ts"
import type { PrimarySettings } from "../internal/client/primary.ts"
import { vetKind } from "../internal/client/serverKind.ts"
import type { Topology } from "../internal/client/topology.ts"
import { type Assembly, assemble } from "../internal/build.ts"
import type { StoreNames } from "../internal/store/names.ts"
import { anchorOfNode, wholeServer } from "../internal/recovery/anchor.ts"
import { openRecord } from "../internal/recovery/incarnation.ts"
import { vetCommands, vetRole } from "../internal/recovery/vetting.ts"
import type { RedisSetupError } from "../RedisSetupError.ts"
import type { Commands } from "./arguments.ts"
import type { Target } from "./target.ts"
import type { Terminal } from "./terminal.ts"

/** A store that is being visited. */
export interface Visit extends Assembly {
  /** Whether any primary has a record, which shows that an application has used this prefix. */
  readonly hasRecord: boolean
}

/** Connects for one command. Fails unless some primary is in reach. */
export const visit: (
  target: Target,
  purpose: keyof Commands,
  terminal: Terminal,
) => Effect.Effect<Visit, RedisSetupError | StoreError, Scope.Scope> = Effect.fnUntraced(function* (
  { describe, prefix, timeoutMs },
  purpose,
  terminal,
) {
  let hasRecord = false
  const unrecovered = new Set<string>()
  let rediscover: (() => Promise<void>) | undefined

  const attendants =
    (names: StoreNames, { mode }: Topology): PrimarySettings["attend"] =>
    (connection, { address }) => {
      let anchor = wholeServer(names)
      const checkRole = async () => vetRole(connection, await vetKind(connection, mode))
      const lookAtRecord = async (name: string) => {
        const record = openRecord(connection, name)
        const { incarnation } = await record.read()
        if (incarnation === undefined) return
        hasRecord = true
        const { id, task } = incarnation
        if ((task && task.stage !== "filters") || !(await record.isSealed(id))) unrecovered.add(connection.label)
      }
      return {
        nodeId: () => anchor.nodeId,
        admit: async () => {
          // A primary that was replaced after a crash comes back thinking that it still is one.
          await rediscover?.()
          await checkRole()
          if (mode === "cluster") anchor = await anchorOfNode(connection, address, names, (announced) => announced)
          // A change that is denied a command stops half-way, and a feed that is denied its channel is merely silent.
          if (purpose === "invalidate" || purpose === "follow")
            await vetCommands(connection, names, mode, anchor.record)
          if (anchor.record === undefined) return
          await lookAtRecord(anchor.record).catch(ifRefused(ELSEWHERE, undefined))
        },
        beat: async ({ echo }) => {
          await checkRole()
          if (echo !== undefined && purpose === "follow") await connection.send({ name: "publish", args: echo })
        },
      }
    }

  const assembly = yield* assemble(describe, prefix, timeoutMs, attendants)
  const { roster } = assembly.router
  rediscover = roster.discover
  if (roster.all().every(({ connection }) => connection === undefined)) {
    return yield* new StoreError({ message: roster.failures()[0]?.message ?? "no primary is in reach" })
  }
  for (const server of unrecovered) {
    terminal.note(
      `${server} has restarted or taken over, and no application has finished its recovery. Its entries may yet be dropped.`,
    )
  }
  return { ...assembly, hasRecord }
})
