import { type Fault, inFile } from "../Fault.ts"

const test = "packages/core/test/diamond.test.ts"
const failures = "packages/core/test/nestedFailures.test.ts"

/** Faults in the reuse of values that could not be stored, and of errors. */
export const shelf: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/lookup/shelf.ts", [
    { name: "a shelf outlasts a change", test, find: "shelved?.grounds.isCurrent()", replace: "shelved" },
  ]),
  ...inFile("core/src/internal/lookup/runningLoad.ts", [
    {
      name: "a load for an outside get uses a shelf",
      test,
      find: "if (shelf === undefined || shelf !== (common ??= shelf)) return",
      replace: "common ??= shelf",
    },
  ]),
  ...inFile("core/src/internal/write/writer.ts", [
    { name: "a shelf hides a lookup's own change", test, find: "      beforeChange(fiber)\n", replace: "" },
  ]),
  ...inFile("core/src/internal/read/gate.ts", [
    {
      name: "a shelved value counts as read after its stamp",
      test,
      find: 'if (offer._tag === "Shelved") dependencies.unstamp(within, caller.id)',
      replace: "",
    },
    {
      name: "what rests on an earlier load's error is handed off one level up",
      test: failures,
      find: "if (grounds?.behind) within.ground().behind = true",
      replace: "",
    },
  ]),
  ...inFile("core/src/internal/load/results.ts", [
    {
      name: "what is made from a shelved value is handed off",
      test,
      find: "load.mayBeBehind ? 0 : lease",
      replace: "lease",
    },
    {
      name: "what is made from an earlier load's error is stored",
      test: failures,
      find: "{ behind: true, proven: false }",
      replace: "{ behind: true }",
    },
  ]),
]
