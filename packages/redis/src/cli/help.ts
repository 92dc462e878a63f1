/** What `--help` prints. */
export const HELP = `Looks into Seawall's caches in Redis, and invalidates them safely.

Usage
  seawall list                        the caches, with their counts and bytes
  seawall keys <cache>                its keys, ready to paste into show or invalidate
  seawall show <cache> <key>          one entry: its age, tags, tables, dependencies, lease and value
  seawall invalidate <cache> <key>    one key, in Redis and in every process
  seawall invalidate <cache> --all    a whole cache
  seawall invalidate --tag <tag>      every entry with that tag; may be repeated
  seawall follow [<cache>]            changes as they are announced, until interrupted

A key is a number, a text, or JSON with its fields in any order: 42, kettle, '{"shop":"oak","id":7}'.
Put -- before a key that starts with a dash and is no number.

Options
  --json                    JSON on stdout; with follow, a line for each event
  --limit <number>          keys: the most to print; 100 by default
  --full                    show: cut neither values nor lists, and give tracked SQL's own tags
  --exact                   show, invalidate: the key or tag is its stored text, as typed
  --hold-for <duration>     invalidate: store nothing for it for this long, such as 5s
  -h, --help

Where Redis is (there is no default)
  --url <url>               one server; or REDIS_URL
  --cluster <host:port,…>   some nodes of a Cluster
  --sentinel <host:port,…>  every Sentinel, with --sentinel-name <name>
  --prefix <prefix>         the store's; or SEAWALL_PREFIX; "seawall" by default
  --db <number>
  --timeout <duration>      how long Redis may stay silent; 2s by default

How to be let in
  --username <name>         or REDIS_USERNAME
  --password <password>     or REDIS_PASSWORD, which other users of the machine cannot see
  --tls                     implied by rediss:// and by the next four
  --tls-ca <file>           a private authority's certificate
  --tls-cert <file>, --tls-key <file>, --tls-servername <name>
  --sentinel-username <name>, --sentinel-password <password>
                            or REDIS_SENTINEL_USERNAME, REDIS_SENTINEL_PASSWORD
  --sentinel-tls            the Sentinels speak TLS too

Exit codes
  0  done
  1  show: no such entry; keys, invalidate: no such cache
  2  a mistake in the arguments, the prefix or the credentials
  3  Redis is down, or refused a call
  4  any other failure
`
