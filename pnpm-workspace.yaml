packages:
  - packages/*
  - example
  - tools/*

# Lets `pnpm test` and `pnpm run demo` work from a clean clone.
verifyDepsBeforeRun: install

ignoredBuiltDependencies:
  - esbuild
  - msgpackr-extract
