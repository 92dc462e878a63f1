import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as References from "effect/References"
import type * as Tracer from "effect/Tracer"
import type { MissCause, UnstoredCause } from "../../Cache.ts"
import type { Runtime } from "../runtime/runtime.ts"

/**
 * A load's span. It covers the lookup, but is closed only once it is known whether the value was stored, since an exporter
 * takes no attribute after that.
 */
export class LoadSpan {
  private readonly runtime: Runtime
  private span: Tracer.Span | undefined = undefined
  private ended: { readonly at: bigint; readonly exit: Exit.Exit<unknown, unknown> } | undefined = undefined
  private concluded: { readonly unstored: UnstoredCause | undefined } | undefined = undefined

  constructor(runtime: Runtime) {
    this.runtime = runtime
  }

  round<A, E>(
    load: Effect.Effect<A, E>,
    cache: string,
    miss: MissCause | undefined,
    parent: Tracer.AnySpan | undefined,
  ): Effect.Effect<A, E> {
    const attributes = { "seawall.cache": cache, ...(miss && { "seawall.miss": miss }) }
    return Effect.flatMap(Effect.makeSpan("seawall.load", { attributes, parent }), (span) => {
      this.span = span
      return Effect.withParentSpan(load, span, { captureStackTrace: false })
    })
  }

  /** The load, which ran with these services, has ended. */
  end(exit: Exit.Exit<unknown, unknown>, services: Context.Context<never>): void {
    const isTimed = Context.get(services, References.TracerTimingEnabled)
    this.ended = { at: isTimed ? Context.get(services, Clock.Clock).currentTimeNanosUnsafe() : 0n, exit }
    if (Exit.isFailure(exit)) this.concluded = { unstored: undefined }
    this.close()
  }

  /** Says what becomes of the value. Only the first call counts. */
  conclude(unstored?: UnstoredCause): void {
    this.concluded ??= { unstored }
    this.close()
  }

  private close(): void {
    const { span, ended, concluded } = this
    if (span === undefined || ended === undefined || concluded === undefined) return
    this.span = undefined
    this.runtime.contain(() => {
      if (concluded.unstored !== undefined) span.attribute("seawall.unstored", concluded.unstored)
      span.end(ended.at, ended.exit)
    }, undefined)
  }
}
