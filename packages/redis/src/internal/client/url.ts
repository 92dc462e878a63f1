import { RedisSetupError } from "../../RedisSetupError.ts"
import type { Access, Address } from "./access.ts"

const SCHEME = /^([a-z][a-z\d+.-]*):\/\//i
const SECURE = /^(rediss|valkeys|tls|ssl):$/
const PLAIN = /^(redis|valkey|tcp):$/
const FORM = "redis[s]://[[user]:password@]host[:port][/db]"

// No part of the URL is ever quoted: in one that does not parse, any part may be the password.
const refuse = (why: string): never => {
  throw new RedisSetupError({ message: `The Redis URL ${why}. Its form is ${FORM}` })
}

const decode = (text: string): string | undefined => {
  try {
    return decodeURIComponent(text) || undefined
  } catch {
    return refuse('has a "%" that starts no escape; write it as %25')
  }
}

/** The URL with its scheme, and without the spaces and quotes that come with a paste or an env file. */
const complete = (input: string): string => {
  const text = typeof input === "string" ? input.trim().replace(/^(["'])\s*(.*?)\s*\1$/s, "$2") : ""
  if (text === "") return refuse("is empty")
  if (SCHEME.test(text)) return text
  if (/[\s=].*:\/\//s.test(text))
    return refuse('has text before its scheme, up to a space or a "="; give the URL alone')
  if (/^(rediss?|valkeys?|tcp|tls|ssl)(:\/|\/\/)/i.test(text)) return refuse('needs "://" after its scheme')
  return text.startsWith("//") ? `redis:${text}` : text.startsWith("/") ? `unix://${text}` : `redis://${text}`
}

const parse = (text: string): URL => {
  const rest = text.replace(SCHEME, "")
  if (!rest.startsWith("/") && /[/?#].*@/s.test(rest)) {
    return refuse('has a "/", "?" or "#" in its password; write them as %2F, %3F and %23')
  }
  if (URL.canParse(text)) return new URL(text)
  const host = rest.slice(rest.lastIndexOf("@") + 1)
  if (host.includes(",")) return refuse("lists several hosts; use RedisStore.layerCluster or layerSentinel for those")
  if (/^[^[]*:.*:/.test(host)) return refuse("needs brackets round an IPv6 address, as in [::1]:6379")
  return refuse("has no valid host, or a port that is not a number from 1 to 65535")
}

/** Reads a URL as people paste it, or throws a `RedisSetupError` that says what is wrong with it. */
export const parseUrl = (input: string, defaultPort = 6379): { readonly address: Address; readonly access: Access } => {
  const url = parse(complete(input))
  const unix = url.protocol === "unix:"
  if (!unix && !PLAIN.test(url.protocol) && !SECURE.test(url.protocol))
    refuse("must start with redis://, rediss:// or unix://")
  const host = unix ? decode(url.pathname) : url.hostname.replace(/^\[(.*)\]$/, "$1")
  if (!host) return refuse("has no host")
  if (url.port === "0") refuse("has port 0")

  const query = Object.fromEntries(url.searchParams)
  const { db: queryDb, family = "0", username = decode(url.username), password = decode(url.password), ...rest } = query
  if (Object.keys(rest).length > 0) refuse("has a parameter other than db, family, username and password")
  if (!/^[046]$/.test(family)) refuse("has a family other than 0, 4 or 6")
  // redis-cli takes such a word for the password, and ioredis for the user.
  if (username !== undefined && password === undefined && !/:@[^@]*$/.test(input)) {
    refuse('has one word before the "@"; write ":password@" for a password, or "user:@" for a user without one')
  }
  const db = (unix ? "" : url.pathname.replace(/^\/|\/$/g, "")) || queryDb || "0"
  if (!/^\d{1,9}$/.test(db)) refuse("has a db that is not a whole number")

  return {
    address: { host, port: unix ? 0 : Number(url.port || defaultPort) },
    access: {
      username,
      password,
      db: Number(db),
      family: Number(family),
      tls: SECURE.test(url.protocol) ? {} : undefined,
    },
  }
}
