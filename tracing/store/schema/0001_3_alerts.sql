-- The record of alerts. It holds no URL, no conversation id and no conversation text, so `forget` has nothing to do here.

-- A channel is a destination together with the rules that feed it. It is told nothing from before `since_ns`.
CREATE TABLE alert_channels (
    id VARCHAR NOT NULL,
    since_ns BIGINT NOT NULL
);

-- One row for each thing that a channel is, was or will never be told: that is what keeps alerts from repeating.
CREATE TABLE alerts (
    channel VARCHAR NOT NULL,
    subject VARCHAR NOT NULL,       -- a finding's key, or a name for one spell of silence
    destination VARCHAR NOT NULL,   -- a label
    kind VARCHAR NOT NULL,
    service VARCHAR NOT NULL,
    turn_key VARCHAR,
    time_ns BIGINT NOT NULL,        -- of the turn, or of the start of the silence
    status VARCHAR NOT NULL,
    created_ns BIGINT NOT NULL,
    due_ns BIGINT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    sent_ns BIGINT,
    batch INTEGER,                  -- how many alerts shared its message
    error VARCHAR
);
