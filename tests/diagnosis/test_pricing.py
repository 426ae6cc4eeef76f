from datetime import UTC, datetime

import genai_prices
import pytest

from pagefault.diagnosis.pricing import EXAMPLE_MODELS, call_cost, context_limit, dollars, rates
from pagefault.tracing.conversation import ModelCall, Usage
from pagefault.tracing.names import STAND_IN_MODEL


def call(model, usage, provider=None, when=datetime(2026, 3, 1, 12, tzinfo=UTC), **more):
    start = int(when.timestamp()) * 10**9
    return ModelCall("k", "t", "s", start, start, 1, "agent", model, provider, [], [], usage, **more)


@pytest.mark.parametrize("model", [*EXAMPLE_MODELS, "gemini-2.5-pro", "o3", "deepseek-chat"])
@pytest.mark.parametrize("usage", [Usage(900, 40, 0, 0), Usage(9000, 40, 6000, 1000), Usage(200_001, 500, 50_000, 0)])
@pytest.mark.parametrize("when", [datetime(2025, 5, 1, 20, tzinfo=UTC), datetime(2026, 3, 1, 12, tzinfo=UTC)])
def test_cost_equals_the_price_librarys_with_cache_tiers_and_dates(model, usage, when):
    counts = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    expected = genai_prices.calc_price(counts, model, genai_request_timestamp=when).total_price

    assert call_cost(call(model, usage, when=when)) == pytest.approx(float(expected))


@pytest.mark.parametrize(
    ("model", "provider"), [("GPT-4o-2024-08-06", "openai"), ("openai/gpt-4o", None), ("gpt-4o", "langchain")]
)
def test_a_model_is_found_however_the_trace_names_it(model, provider):
    assert rates(model, provider) == rates("gpt-4o") is not None


@pytest.mark.parametrize("model", [None, "", "home-made-7b", STAND_IN_MODEL])
def test_an_unknown_model_has_no_cost_and_no_limit(model):
    assert call_cost(call(model, Usage(100, 10), "openai")) is None
    assert context_limit(call(model, Usage())) is None


def test_no_usage_means_no_cost():
    assert call_cost(call("gpt-4o", Usage())) is None


def test_a_stated_limit_wins_over_the_listed_one():
    assert context_limit(call("gpt-4o", Usage())) == 128_000
    assert context_limit(call("gpt-4o", Usage(), context_limit=8000)) == 8000


def test_small_amounts_keep_their_digits():
    assert [dollars(amount) for amount in (0, 0.0000123, 1234.5)] == ["$0.00", "$0.0000123", "$1,234.50"]
