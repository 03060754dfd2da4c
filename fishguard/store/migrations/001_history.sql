-- Times are seconds since 1970. Every key leads with what is asked for, so a day reads as fast in any year.

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    tank TEXT NOT NULL,
    quantity TEXT NOT NULL,
    probe TEXT NOT NULL,
    UNIQUE (tank, quantity, probe)
) STRICT;

-- The value is in the key: a repeated message is stored once, two readings with one stamp both are.
CREATE TABLE readings (
    series INTEGER NOT NULL REFERENCES series,
    time REAL NOT NULL,
    value REAL NOT NULL,
    PRIMARY KEY (series, time, value)
) STRICT, WITHOUT ROWID;

-- A row for each minute in which a camera could see. `raw` and `weighted` are JSON:
-- label -> detections counted over all of the minute's frames.
CREATE TABLE behaviour (
    tank TEXT NOT NULL,
    minute INTEGER NOT NULL,
    camera TEXT NOT NULL,
    frames INTEGER NOT NULL,
    raw TEXT NOT NULL,
    weighted TEXT NOT NULL,
    PRIMARY KEY (tank, minute, camera)
) STRICT, WITHOUT ROWID;

CREATE TABLE alarms (
    id TEXT NOT NULL,
    raised REAL NOT NULL,
    tank TEXT,
    cleared REAL,
    verdict TEXT CHECK (verdict IN ('real', 'false')),
    PRIMARY KEY (id, raised)
) STRICT;
CREATE INDEX alarms_by_end ON alarms (cleared);

CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    raised REAL NOT NULL,
    body TEXT NOT NULL,
    published INTEGER NOT NULL DEFAULT 0,
    FOREIGN KEY (id, raised) REFERENCES alarms ON DELETE CASCADE
) STRICT;
CREATE INDEX events_by_alarm ON events (id, raised);
CREATE INDEX events_unpublished ON events (body) WHERE NOT published;

-- `until` is null while a tank stays empty.
CREATE TABLE pauses (
    tank TEXT NOT NULL,
    since REAL NOT NULL,
    until REAL,
    kind TEXT NOT NULL CHECK (kind IN ('paused', 'empty')),
    by TEXT NOT NULL,
    PRIMARY KEY (tank, since)
) STRICT;

-- JSON that outlives a restart: what each tank has learned, and which chores are done.
CREATE TABLE memory (
    key TEXT PRIMARY KEY,
    body TEXT NOT NULL
) STRICT;
