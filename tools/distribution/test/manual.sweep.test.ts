import { allSnippets } from "../src/snippets.ts"
import { expectOutputs, simulates } from "./outputs.ts"

expectOutputs(allSnippets().filter(simulates))
