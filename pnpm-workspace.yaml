packages:
  - packages/*
  - example
  - tools/*

# Lets `pnpm test` and `pnpm run demo` work from a clean clone.
verifyDepsBeforeRun: install

# The root and each package build the same folders when they are installed, and must not do so at once.
childConcurrency: 1

ignoredBuiltDependencies:
  - esbuild
  - msgpackr-extract
