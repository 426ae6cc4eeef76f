-- Everything here is rebuilt from the record whenever the code or the settings change, so it needs no migrations.

-- Which conversation each fragment of a trace belongs to.
CREATE OR REPLACE TABLE members (
    fragment BIGINT, trace_id VARCHAR, service VARCHAR, conversation VARCHAR, link BLOB, received_ns BIGINT,
    live BOOLEAN
);
CREATE OR REPLACE TABLE link_keys (key BIGINT, fragment BIGINT);

CREATE OR REPLACE TABLE conversations (
    service VARCHAR, id VARCHAR, "user" VARCHAR, title VARCHAR, start_ns BIGINT, end_ns BIGINT, turns INTEGER,
    model_calls INTEGER, model VARCHAR, input_tokens BIGINT, output_tokens BIGINT, cost DOUBLE, "window" VARCHAR,
    run_group VARCHAR, diagnosed BOOLEAN, unjudged_turns INTEGER, problem VARCHAR, received_ns BIGINT,
    used_earlier BOOLEAN, errors INTEGER DEFAULT 0, warnings INTEGER DEFAULT 0
);

CREATE OR REPLACE TABLE contents (
    service VARCHAR, conversation VARCHAR,
    -- These two are compressed row by row. DuckDB's own zstd would unpack 2,048 conversations to read one.
    said BLOB USING COMPRESSION uncompressed,
    packed BLOB USING COMPRESSION uncompressed,  -- the Conversation and its diagnosis
    profile BLOB USING COMPRESSION zstd          -- what the window sweep needs
);

CREATE OR REPLACE TABLE calls (
    service VARCHAR, conversation VARCHAR, key VARCHAR, turn INTEGER, purpose VARCHAR, start_ns BIGINT, model VARCHAR,
    input_tokens BIGINT, output_tokens BIGINT, cached_tokens BIGINT, cost DOUBLE, has_content BOOLEAN, live BOOLEAN
);

CREATE OR REPLACE TABLE verdicts (
    service VARCHAR, conversation VARCHAR, turn INTEGER, time_ns BIGINT, verdict VARCHAR
);

CREATE OR REPLACE TABLE findings (
    key VARCHAR, service VARCHAR, conversation VARCHAR, "user" VARCHAR, kind VARCHAR, severity VARCHAR, turn INTEGER,
    turn_key VARCHAR, time_ns BIGINT, confidence DOUBLE, message VARCHAR, question VARCHAR, answer VARCHAR,
    evidence VARCHAR, evidence_turn INTEGER, fix VARCHAR, closed BOOLEAN, live BOOLEAN
);

CREATE OR REPLACE TABLE library_steps (
    service VARCHAR, conversation VARCHAR, time_ns BIGINT, library VARCHAR, action VARCHAR, name VARCHAR,
    task VARCHAR, description VARCHAR, body VARCHAR, passed BOOLEAN, calls_saved INTEGER
);
