// `node bundler.mjs <main> <outfile> [V8 flags]`. It is a program, since esbuild has plugins only in its asynchronous API.
import { build } from "esbuild"
import { readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { pathToFileURL } from "node:url"

const [main, outfile, ...flags] = process.argv.slice(2)

/** The source file in which `pnpm mutate` has planted a fault. */
const mutant = process.env.SEAWALL_MUTANT ? JSON.parse(readFileSync(process.env.SEAWALL_MUTANT, "utf8")) : undefined
const sourceOf = (path) => (path === mutant?.path ? mutant.source : readFileSync(path, "utf8"))

/** A module that looks for files beside itself still finds them. */
const keepUrls = {
  name: "keep import.meta.url",
  setup: ({ onLoad }) =>
    onLoad({ filter: /(\.ts|pglite.*\.js)$/ }, ({ path }) => ({
      contents: sourceOf(path).replaceAll("import.meta.url", JSON.stringify(pathToFileURL(path).href)),
      loader: "default",
    })),
}

const banner = [
  'const require = process.getBuiltinModule("module").createRequire(import.meta.url);',
  ...flags.map((flag) => `require("node:v8").setFlagsFromString(${JSON.stringify(flag)});`),
]

/** The parser reads its WebAssembly from its own folder. */
const leaveParser = {
  name: "leave libpg-query where it is",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^libpg-query$/ }, ({ path, importer }) => ({
      path: createRequire(importer).resolve(path),
      external: true,
    })),
}

await build({
  entryPoints: [main],
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
  conditions: ["seawall-source"],
  banner: { js: banner.join("\n") },
  plugins: [keepUrls, leaveParser],
})
