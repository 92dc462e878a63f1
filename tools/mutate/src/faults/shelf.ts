import { type Fault, inFile } from "../Fault.ts"

const test = "packages/core/test/diamond.test.ts"

/** Faults in the reuse of values that could not be stored, and of errors. */
export const shelf: ReadonlyArray<Fault> = [
  ...inFile("core/src/internal/lookup/shelf.ts", [
    { name: "a shelf outlasts a change", find: "shelved?.grounds.isCurrent()", replace: "shelved" },
  ]),
  ...inFile("core/src/internal/lookup/runningLoad.ts", [
    {
      name: "a load for an outside get uses a shelf",
      find: "if (shelf === undefined || shelf !== (common ??= shelf)) return",
      replace: "common ??= shelf",
    },
    {
      name: "a load takes a shelf although one of its callers is outside any lookup",
      find: "      if (shelf === undefined || shelf !== (common ??= shelf)) return\n",
      replace: "      if (shelf === undefined) continue\n      if (shelf !== (common ??= shelf)) return\n",
    },
  ]),
  ...inFile("core/src/internal/write/writer.ts", [
    { name: "a shelf hides a lookup's own change", find: "      beforeChange(fiber)\n", replace: "" },
  ]),
  ...inFile("core/src/internal/read/gate.ts", [
    {
      name: "a shelved value counts as read after its stamp",
      find: 'if (offer._tag === "Shelved") dependencies.unstamp(within, caller.id)',
      replace: "",
    },
    {
      name: "what rests on an earlier load's error is handed off one level up",
      find: "if (grounds?.onOldError) within.ground().onOldError = true",
      replace: "",
    },
    {
      name: "a shelved value does not follow the unstored ones that it was made of",
      find: "within.ground().sources.push(grounds)",
      replace: "void 0",
    },
  ]),
  ...inFile("core/src/internal/load/results.ts", [
    {
      name: "what is made from a shelved value is handed off",
      test,
      find: "load.mayRestOnOlderLoad ? 0 : lease",
      replace: "lease",
    },
    {
      name: "what is made from an earlier load's error is stored",
      find: "{ onOldError: true, proven: false }",
      replace: "{ onOldError: true }",
    },
    {
      name: "a value does not rest on what a failed load had read",
      find: "caller.within.ground().shared.add(grounds)",
      replace: "",
    },
    {
      name: "what is made from a tagged load's error is stored",
      find: "tagging === undefined && grounds.tags.size === 0 && load.lookingUp",
      replace: "load.lookingUp",
    },
  ]),
]
