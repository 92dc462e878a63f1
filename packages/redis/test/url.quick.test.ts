import { RedisSetupError, RedisStore } from "@seawall/redis"
import { expect, test } from "vitest"

const plain = { host: "cache.example", port: 6379, db: 0, family: 0 }

test.each([
  ["redis://cache.example", plain],
  ["  redis://cache.example:6379/ \n", plain],
  ['"redis://cache.example:6379/0"', plain],
  ["REDIS://cache.example", plain],
  ["cache.example", plain],
  ["cache.example:7000", { ...plain, port: 7000 }],
  ["redis:6379", { ...plain, host: "redis" }],
  ["redis://cache.example/3", { ...plain, db: 3 }],
  ["redis://cache.example?db=3&family=6", { ...plain, db: 3, family: 6 }],
  ["redis://[::1]:7000/2", { ...plain, host: "::1", port: 7000, db: 2 }],
  ["redis://:p%40ss%2Fw%C3%B6rd@cache.example", { ...plain, password: "p@ss/wörd" }],
  ["redis://app:p@s:s+=@cache.example", { ...plain, username: "app", password: "p@s:s+=" }],
  ["redis://app:@cache.example", { ...plain, username: "app" }],
  ["rediss://cache.example", { ...plain, tls: { servername: "cache.example" } }],
  ["valkey://cache.example", plain],
  ["tcp://cache.example", plain],
  ...["valkeys", "tls", "ssl"].map((scheme) => [
    `${scheme}://cache.example`,
    { ...plain, tls: { servername: "cache.example" } },
  ]),
  ["rediss://10.0.0.1", { ...plain, host: "10.0.0.1", tls: {} }],
  ["/run/redis.sock", { path: "/run/redis.sock", db: 0, family: 0 }],
  ["unix:///run/my%20redis.sock?db=2", { path: "/run/my redis.sock", db: 2, family: 0 }],
])("%j is read as it was meant", (url, expected) => {
  expect(RedisStore.parseUrl(url)).toEqual(expected)
})

test.each([
  [" ", "is empty"],
  [undefined, "is empty"],
  ["http://:hunter2@cache.example", "must start with redis://"],
  ["redis:/:hunter2@cache.example", '"://"'],
  ["valkey:/:hunter2@cache.example", '"://"'],
  ["redis://", "no host"],
  ["redis://:hunter2@", "no valid host"],
  ["redis://app:hunter2", "port"],
  ["redis://:hunter2@cache.example:70000", "port"],
  ["redis://:hunter2@::1:6379", "brackets"],
  ["redis://:hunter2@a:1,b:2", "layerCluster"],
  ["redis://:hunter2@cache.example/one", "db"],
  ["redis://:hunter2#1@cache.example", "%23"],
  ["redis://app:12/hunter2@cache.example", "%2F"],
  ["redis://:hunter2%@cache.example", "%25"],
  ["redis://hunter2@cache.example", '":password@"'],
  ["redis://:hunter2@cache.example?ssl=true", "parameter"],
  ["redis-cli -u redis://:hunter2@cache.example", "space"],
])("%j is refused with its cause, and without its password", (url, cause) => {
  expect(() => RedisStore.parseUrl(url)).toThrow(RedisSetupError)
  expect(() => RedisStore.parseUrl(url)).toThrow(cause)
  expect(() => RedisStore.parseUrl(url)).not.toThrow("hunter2")
})
