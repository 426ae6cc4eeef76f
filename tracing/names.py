"""The span and attribute names that pagefault emits: OpenTelemetry's where it has one, `pagefault.*` for the rest."""

from typing import Final

# Values of OPERATION. A span is named "{operation}" or "{operation} {model, agent or tool}".
INVOKE_AGENT: Final = "invoke_agent"
CHAT: Final = "chat"
EXECUTE_TOOL: Final = "execute_tool"
SEARCH_MEMORY: Final = "search_memory"
CREATE_MEMORY: Final = "create_memory"
UPDATE_MEMORY: Final = "update_memory"

# Spans that the conventions have no operation for.
PAGE_OUT_SPAN: Final = "pagefault.page_out"
HEARTBEAT_SPAN: Final = "pagefault.heartbeat"
PRESSURE_SPAN: Final = "pagefault.pressure"
SUMMARY_SPAN: Final = "pagefault.summary"
LIBRARY_SPAN: Final = "pagefault.library"

SERVICE: Final = "service.name"
USER: Final = "user.id"
ERROR_TYPE: Final = "error.type"
OPERATION: Final = "gen_ai.operation.name"
CONVERSATION: Final = "gen_ai.conversation.id"
AGENT: Final = "gen_ai.agent.name"
PROVIDER: Final = "gen_ai.provider.name"
REQUEST_MODEL: Final = "gen_ai.request.model"
RESPONSE_MODEL: Final = "gen_ai.response.model"
RESPONSE_ID: Final = "gen_ai.response.id"
INPUT_MESSAGES: Final = "gen_ai.input.messages"
OUTPUT_MESSAGES: Final = "gen_ai.output.messages"
SYSTEM_INSTRUCTIONS: Final = "gen_ai.system_instructions"
TOOL_DEFINITIONS: Final = "gen_ai.tool.definitions"
INPUT_TOKENS: Final = "gen_ai.usage.input_tokens"
OUTPUT_TOKENS: Final = "gen_ai.usage.output_tokens"
CACHE_READ_TOKENS: Final = "gen_ai.usage.cache_read.input_tokens"
CACHE_WRITE_TOKENS: Final = "gen_ai.usage.cache_write.input_tokens"
TOOL_NAME: Final = "gen_ai.tool.name"
TOOL_CALL_ID: Final = "gen_ai.tool.call.id"
TOOL_ARGUMENTS: Final = "gen_ai.tool.call.arguments"
TOOL_RESULT: Final = "gen_ai.tool.call.result"
MEMORY_STORE: Final = "gen_ai.memory.store.id"  # ours are "archive", "recall" and "core"
MEMORY_QUERY: Final = "gen_ai.memory.query.text"
MEMORY_RECORDS: Final = "gen_ai.memory.records"  # JSON: [{content, id, score, metadata: {rank, user_id}}]
MEMORY_RECORD_COUNT: Final = "gen_ai.memory.record.count"

# On every span. Spans are numbered from 1 as they start, within one session of one conversation, so that a lost span
# shows as a hole. A resumed conversation starts a new session.
SEQUENCE: Final = "pagefault.sequence"
SESSION: Final = "pagefault.session"

# On the turn's span.
TRIGGER: Final = "pagefault.trigger"  # "user_message", "login", "upload", "timer" or "system_alert"
LAST_SEQUENCE: Final = "pagefault.sequence.last"  # shows a loss at the very end of a turn
WINDOW_MESSAGES: Final = "pagefault.window.messages"
WINDOW_TOKENS: Final = "pagefault.window.tokens"
WARN_TOKENS: Final = "pagefault.window.warn_tokens"
RANKER: Final = "pagefault.ranker"
RUN_GROUP: Final = "pagefault.run.group"

# On a model call's span.
PURPOSE: Final = "pagefault.call.purpose"  # "agent", "summary" or "helper"
TOKEN_ESTIMATE: Final = "pagefault.tokens.estimate"  # on a pressure span too
CONTEXT_LIMIT: Final = "pagefault.context.limit"  # on a pressure span too
CORE_BLOCKS: Final = "pagefault.core.blocks"  # JSON: [{name, text, limit}]

# On an `update_memory` span that edits core memory.
CORE_BLOCK: Final = "pagefault.core.block"
CORE_BEFORE: Final = "pagefault.core.before"
CORE_AFTER: Final = "pagefault.core.after"

PAGED_OUT: Final = "pagefault.page_out.messages"  # JSON, in the shape of INPUT_MESSAGES
SUMMARY_TEXT: Final = "pagefault.summary.text"
REASON: Final = "pagefault.reason"  # of a page-out, a heartbeat or a library step

# On a library span; see `events.LibraryStep`. Tuples are string arrays.
LIBRARY_KIND: Final = "pagefault.library.kind"
LIBRARY_ACTION: Final = "pagefault.library.action"
LIBRARY_TASK: Final = "pagefault.library.task"
LIBRARY_NAMES: Final = "pagefault.library.names"
LIBRARY_DESCRIPTION: Final = "pagefault.library.description"
LIBRARY_BODY: Final = "pagefault.library.body"
LIBRARY_PASSED: Final = "pagefault.library.passed"
LIBRARY_EXPECTED: Final = "pagefault.library.expected"
LIBRARY_CHANGED_TOOLS: Final = "pagefault.library.changed_tools"
LIBRARY_CALLS_SAVED: Final = "pagefault.library.calls_saved"

STAND_IN_MODEL: Final = "offline-stand-in"
"""The model name of the rule-based stand-in. Whatever shows its output labels it by this."""
