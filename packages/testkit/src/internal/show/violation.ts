import * as Data from "effect/Data"
import type { Scenario } from "../../Scenario.ts"
import { toSvg } from "./picture.ts"
import { type Story, toText } from "./story.ts"

interface Facts<Run> {
  readonly law: string
  /** The seed of the check, and which of its runs failed, from 1. Both are missing after a `replay`. */
  readonly seed: number | undefined
  readonly run: number | undefined
  /** What went wrong, in a sentence. */
  readonly finding: string
  /** The smallest scenario found that breaks the law. `Laws.replay` or `Laws.replayApp` runs it again. */
  readonly scenario: Run
}

const headingOf = ({ law, seed, run, finding }: Facts<unknown>) =>
  `Law "${law}" is broken${seed === undefined ? "" : ` (seed ${seed}, run ${run})`}: ${finding}`

// Kept beside the error, so that a test runner which prints its fields does not print a picture.
const stories = new WeakMap<object, Story>()

/** A law was broken. The message holds the seed, what went wrong, and the timeline. */
export class LawViolation<Run = Scenario> extends Data.TaggedError("LawViolation")<
  Facts<Run> & { readonly timeline: string }
> {
  override get message(): string {
    return `${headingOf(this)}\n\n${this.timeline}`
  }

  /** The text of an SVG image of the timeline, with calls as bars and the breach marked. */
  get svg(): string {
    return toSvg(headingOf(this), stories.get(this) ?? { notes: this.timeline.split("\n"), lines: [] })
  }
}

export const violationOf = <Run>(facts: Facts<Run>, story: Story): LawViolation<Run> => {
  const violation = new LawViolation({ ...facts, timeline: toText(story) })
  stories.set(violation, story)
  return violation
}

type Settings = Omit<Scenario, "steps"> & { readonly steps: ReadonlyArray<{ readonly do: string }> }

/** What has no line of its own. Having survived shrinking, each is a cause that the reader could not see. */
export const unseenCauses = (
  { feedMs, upgraded, loadTimeoutMs, skewMs, replicaLagMs, holdMs, limits, nodes, steps }: Settings,
  second: boolean,
): Array<string> => {
  const slow = (steps as Scenario["steps"]).filter((step) => "byMs" in step)
  return [
    second && "This is the second cache.",
    feedMs && `The feed takes up to ${feedMs} ms to reach a node.`,
    upgraded?.length && `Another version runs on ${upgraded.join(" and ")}.`,
    loadTimeoutMs && `A load times out after ${loadTimeoutMs} ms.`,
    replicaLagMs && `Lookups read a replica that is ${replicaLagMs} ms behind.`,
    holdMs && `A change is held for ${holdMs} ms.`,
    limits && `The engine's limits are made small: ${JSON.stringify(limits)}.`,
    skewMs &&
      `${nodes[0]}'s clock is off by ${skewMs} ms${nodes.length > 1 ? `, and ${nodes[1]}'s by ${-skewMs}` : ""}.`,
    ...(steps as Scenario["steps"]).map(
      (step) =>
        step.do === "refuse" &&
        `From ${step.at} to ${step.at + step.ms} ms, the store refuses ${step.node}'s ${step.on ? `${step.on} ` : ""}calls${step.key ? ` for ${step.key}` : ""}.`,
    ),
    ...slow.map(
      ({ do: leg, node, on, byMs, at, ms }) =>
        `From ${at} to ${at + ms} ms, ${node}'s ${on ? `${on} ` : ""}${leg === "slowReplies" ? "replies" : "requests"} take ${byMs} ms longer.`,
    ),
  ].filter((note) => typeof note === "string")
}
