-- The record of alerts. It holds no URL, no conversation id and no conversation text.

-- A route is one rule joined to one destination. It is told nothing from before it was first configured.
CREATE TABLE alert_routes (id VARCHAR NOT NULL, since_ns BIGINT NOT NULL);

-- One row for each thing that was sent, is being sent or was passed over: this is what keeps alerts from repeating.
CREATE TABLE alerts (
    destination VARCHAR NOT NULL,  -- a short hash of the URL
    label VARCHAR NOT NULL,
    stream VARCHAR NOT NULL,       -- a stream carries each subject once
    subject VARCHAR NOT NULL,      -- a finding's key, or a name for one spell of silence
    kind VARCHAR NOT NULL,
    service VARCHAR NOT NULL,
    turn_key VARCHAR,              -- null for a silence
    time_ns BIGINT NOT NULL,       -- of the turn, or of the start of the silence
    status VARCHAR NOT NULL,       -- pending, sent, failed, cancelled, or skipped for what a new route found waiting
    created_ns BIGINT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    sent_ns BIGINT,
    batch INTEGER,
    error VARCHAR
);
