-- JSON: the open alarms with who was told, unsent messages, replies already obeyed, and the clock.
CREATE TABLE state (
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (kind, key)
) STRICT;

CREATE TABLE notes (
    sequence INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    alarm TEXT NOT NULL,
    contact TEXT NOT NULL,
    reason TEXT NOT NULL,
    channel TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;
CREATE INDEX notes_by_alarm ON notes (alarm);
