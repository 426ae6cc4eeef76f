-- The record: what was received, and what users decided. It cannot be rebuilt, so every migration must carry it over.

CREATE TABLE pagefault (
    format INTEGER NOT NULL,
    secret BLOB NOT NULL,                        -- keys the hash that stands in for redacted values
    derivation VARCHAR,                          -- identifies the code and settings that wrote the derived tables
    derived_through BIGINT NOT NULL DEFAULT 0,   -- chunks up to this id are reflected in the derived tables
    last_chunk BIGINT NOT NULL DEFAULT 0,        -- the highest id before an erasure, so that no id is used twice
    holds_erased BOOLEAN NOT NULL DEFAULT false  -- erased text may remain in free blocks until the file is rewritten
);

-- A chunk is one zstd-compressed OTLP request, holding the part of a batch that belongs to one conversation.
-- Prompts repeat each other, so packing them together is what keeps the file small.
CREATE TABLE chunks (
    id BIGINT NOT NULL,
    signal VARCHAR NOT NULL,  -- 'traces' or 'logs'
    bundle UBIGINT NOT NULL,  -- a hash of the conversation, or of the trace where the batch names none
    size BIGINT NOT NULL,     -- before compression
    received_ns BIGINT NOT NULL,
    live BOOLEAN NOT NULL,    -- false for imports
    body BLOB NOT NULL USING COMPRESSION uncompressed
);

-- One row for each span and log record in the chunks. There is no index: a primary key costs more at ingest than a
-- scan of the id column does.
CREATE TABLE records (
    trace_id VARCHAR NOT NULL,
    id UBIGINT NOT NULL,  -- a span's id, or a hash of a log record
    parent_id UBIGINT NOT NULL,
    chunk BIGINT NOT NULL,
    is_span BOOLEAN NOT NULL,
    service VARCHAR NOT NULL,
    name VARCHAR NOT NULL,
    start_ns BIGINT NOT NULL,
    end_ns BIGINT NOT NULL
);

CREATE TABLE marks (finding VARCHAR PRIMARY KEY, mark VARCHAR NOT NULL);

-- When each service last sent something live.
CREATE TABLE services (service VARCHAR PRIMARY KEY, received_ns BIGINT NOT NULL);
