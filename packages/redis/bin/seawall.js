#!/usr/bin/env node
await import("../dist/cli/process.js")
