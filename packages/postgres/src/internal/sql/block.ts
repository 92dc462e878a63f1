/**
 * The frame of `install` and `uninstall`. Each is one `DO` block, so it is atomic under any migration tool.
 *
 * @module
 */
import { locate } from "./locate.ts"
import { dollarQuoted, refuse, type Subject } from "./text.ts"

/** "seawall" in ASCII. One lock serves all tables, so two migrations cannot take theirs in opposite orders. */
const LOCK = "32481091610831980"

/**
 * Runs `body` with the row of `locate` as `target`. Postgres aborts whichever transaction of a deadlock has waited for a
 * second, which would be the application's. So an attempt waits for less than that, then lets go of all its locks and
 * begins again. Where the caller's earlier locks hold someone up, only ending the caller's transaction frees those.
 */
export const setupBlock = (subject: Subject, refuseIf: string, body: string): string =>
  `DO ${dollarQuoted(
    "seawall",
    `
DECLARE
  target record;
  item record;
  earlier record;
  columns text[];
  terms jsonb;
  watchers text[];
  role_name text;
  code text;
  settings text;
  repaired boolean;
  own_timeout text := current_setting('lock_timeout');
  deadline timestamptz := clock_timestamp() + nullif(own_timeout, '0')::interval;
  wait_ms integer := 100;
BEGIN
  IF current_setting('server_version_num')::integer < 140000 THEN
    ${refuse(subject, "'this needs Postgres 14 or later.'")}
  END IF;
  PERFORM pg_advisory_xact_lock(${LOCK});
  LOOP
  BEGIN
  PERFORM set_config('lock_timeout', wait_ms::text, true);
  -- Opening a table makes this session notice what the last holder of that lock has made.
  PERFORM FROM pg_trigger LIMIT 1;
  SELECT * INTO target FROM (${locate(subject)}
  ) located;
  IF ${refuseIf} THEN
    ${refuse(subject, "target.problem")}
  END IF;
${body}
  EXIT;
  EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
    IF clock_timestamp() > deadline THEN
      RAISE;
    END IF;
    FOR pause IN 1..5 LOOP
      IF EXISTS (SELECT FROM pg_locks WHERE NOT granted AND locktype <> 'advisory' AND pg_backend_pid() = ANY (pg_blocking_pids(pid))) THEN
        ${refuse(subject, "'the table is busy, and this transaction already holds locks that others wait for. Try again, or give this statement a transaction of its own.'")}
      END IF;
      PERFORM pg_sleep(0.05);
    END LOOP;
    wait_ms := least(wait_ms * 2, 400);
  END;
  END LOOP;
  PERFORM set_config('lock_timeout', own_timeout, true);
EXCEPTION WHEN insufficient_privilege THEN
  ${refuse(subject, "SQLERRM || '. Run this as the owner of the table and of this name''s outbox. Tables of different owners need different names.'")}
END
`,
  )};\n`
