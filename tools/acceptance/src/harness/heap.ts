import { Effect } from "effect"
import { getHeapCodeStatistics, setFlagsFromString } from "node:v8"
import { runInNewContext } from "node:vm"

setFlagsFromString("--expose-gc")
const collect: () => void = runInNewContext("gc")

/** The bytes that this process holds after a full collection, in the heap and in buffers. */
export const liveHeap: Effect.Effect<number> = Effect.sync(() => {
  collect()
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
})

/** The same without compiled code, of which V8 makes and discards a megabyte as it sees fit. */
export const liveData: Effect.Effect<number> = Effect.map(liveHeap, (bytes) => {
  const code = getHeapCodeStatistics()
  return bytes - code.code_and_metadata_size - code.bytecode_and_metadata_size
})
