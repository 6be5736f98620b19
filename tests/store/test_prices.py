from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

import pua_lib
from tests.samples import Claude, Codex, Log, Pi


def reply(model, when, fresh, written, for_an_hour, cached):
    log = Claude(model=model, start=datetime.fromisoformat(when).replace(tzinfo=UTC).timestamp())
    usage = {
        "input_tokens": fresh,
        "cache_creation_input_tokens": written,
        "cache_creation": {"ephemeral_1h_input_tokens": for_an_hour},
        "cache_read_input_tokens": cached,
        "output_tokens": 700,
    }
    return log.prompt("Go").reply({"type": "text", "text": "Hello."}, usage=usage)


def costs(log, tmp_path, **options):
    return pua_lib.costs(pua_lib.load(log.write(tmp_path / "log.jsonl"), **options))


@pytest.mark.parametrize(
    ("model", "when", "written", "for_an_hour", "cached"),
    [
        ("claude-opus-4-5-20251101", "2026-01-05", 3000, 0, 50_000),
        ("claude-opus-4-5", "2026-01-05", 3000, 2000, 50_000),
        ("claude-sonnet-4-5", "2026-01-05", 1000, 0, 198_900),
        ("claude-sonnet-4-5", "2026-01-05", 1001, 0, 198_900),
        ("o3", "2025-06-01", 0, 0, 9000),
        ("o3", "2025-07-01", 0, 0, 9000),
        ("deepseek-chat", "2025-06-01T10:00", 0, 0, 9000),
        ("deepseek-chat", "2025-06-01T16:35", 0, 0, 9000),
    ],
)
def test_tiers_dates_and_caches_match_the_library(
    tmp_path, model, when, written, for_an_hour, cached
):
    usage = Usage(
        input_tokens=100 + written + cached,
        cache_write_tokens=written,
        cache_write_1h_tokens=for_an_hour,
        cache_write_5m_tokens=written - for_an_hour,
        cache_read_tokens=cached,
        output_tokens=700,
    )
    price = calc_price(usage, model, genai_request_timestamp=datetime.fromisoformat(when))
    found = costs(reply(model, when, 100, written, for_an_hour, cached), tmp_path)
    assert found.dollars.tolist() == [pytest.approx(float(price.total_price))]
    assert found.input_tokens[0] == 100 + written


def test_an_unknown_model_is_unpriced(tmp_path):
    found = costs(reply("house-model", "2026-01-05", 100, 0, 0, 0), tmp_path)
    assert found.priced_by.tolist() == ["unpriced"] and found.dollars.isna().all()


@pytest.mark.parametrize(("model", "by"), [("house-model", "log"), ("gpt-5", "list")])
def test_a_logs_own_cost_is_used_only_without_a_list_price(tmp_path, model, by):
    log = Pi(model=model).prompt("Go").say("Hello.")
    log.records[-1]["message"]["usage"]["cost"] = {"total": 7.5}
    found = costs(log, tmp_path)
    assert (found.priced_by[0], found.dollars[0] == 7.5) == (by, by == "log")


def test_a_text_free_store_keeps_the_price_but_not_a_private_name(tmp_path):
    log = reply("acme-gateway/claude-opus-4-5", "2026-01-05", 100, 0, 0, 0)
    plain, bare = costs(log, tmp_path), costs(log, tmp_path, no_text=True)
    assert plain.dollars[0] == bare.dollars[0] > 0
    assert "acme" not in bare.to_json()


def test_each_calls_tokens_add_up_to_the_real_figure(tmp_path):
    log = Claude().prompt("Go").shell("ls").say("Done.").prompt("More").shell("pwd").say("Done.")
    calls = pua_lib.load(log.write(tmp_path / "log.jsonl")).calls
    assert calls.call_tokens.tolist() == [170, 510]
    assert calls.call_tokens.sum() == 4 * 170


def served_by(provider, model, **usage):
    log = Pi(model=model, start=1_795_000_000).prompt("Go").say("Hello.")
    log.records[-1]["message"]["provider"] = provider
    log.records[-1]["message"]["usage"] |= usage
    return log


@pytest.mark.parametrize("no_text", [False, True])
@pytest.mark.parametrize(
    ("provider", "model", "is_free"),
    [
        ("ollama", "deepseek-r1", True),
        ("LM Studio", "openai/gpt-oss-20b", True),
        ("attic", "deepseek-r1:14b", True),
        ("local", "deepseek-r1", True),
        ("attic_local", "deepseek-r1", True),
        ("sglang", "deepseek-r1", True),
        ("jan", "gpt-oss-20b", True),
        ("openrouter", "openrouter/free", True),
        ("janus", "deepseek-r1", False),
        ("attic-local", "gpt-5", False),
        (None, "ollama/deepseek-r1", True),
        ("opencode", "kimi-k2.5-free", True),
        ("openrouter", "deepseek/deepseek-r1:free", True),
        ("opencode", "kimi-k2.5", False),
        ("ollama-cloud", "deepseek-r1", False),
        ("local-proxy", "claude-opus-4-5", False),
        ("openai-codex", "gpt-5", False),
    ],
)
def test_local_and_free_models_cost_nothing(tmp_path, provider, model, is_free, no_text):
    found = costs(served_by(provider, model), tmp_path, no_text=no_text)
    assert (found.dollars[0] == 0, found.priced_by[0]) == (is_free, "free" if is_free else "list")


def test_a_price_that_the_user_gave_a_local_model_is_kept(tmp_path):
    assert costs(served_by("ollama", "gpt-5", cost={"total": 0.5}), tmp_path).dollars[0] == 0.5


@pytest.mark.parametrize("no_text", [False, True])
def test_a_provider_has_its_own_price(tmp_path, no_text):
    usage = Usage(input_tokens=150, cache_read_tokens=50, output_tokens=20)
    when = datetime.fromtimestamp(1_795_000_000, UTC)
    price = calc_price(
        usage, "openai/gpt-oss-120b", provider_id="groq", genai_request_timestamp=when
    )
    found = costs(served_by("groq", "openai/gpt-oss-120b"), tmp_path, no_text=no_text)
    assert found.dollars[0] == pytest.approx(float(price.total_price))


def test_pis_writes_for_an_hour_cost_twice_the_input_price(tmp_path):
    usage = {"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 3000, "cacheWrite1h": 1000}
    found = costs(served_by("anthropic", "claude-opus-4-5", **usage), tmp_path)
    assert found.dollars[0] == pytest.approx((2000 * 1.25 + 1000 * 2) * 5e-6)


def test_fast_mode_has_its_own_price(tmp_path):
    log = Claude(model="claude-opus-4-8", start=1_795_000_000).prompt("Go")
    for speed in ("standard", "fast"):
        log.reply(usage={"input_tokens": 1000, "service_tier": "standard", "speed": speed})
    assert costs(log, tmp_path).dollars.tolist() == pytest.approx([0.005, 0.01])


@pytest.mark.parametrize("start", [1_795_000_000, 1_760_000_000], ids=["listed", "before that"])
def test_a_service_tier_lasts_until_the_settings_change(tmp_path, start):
    log = Codex(model="gpt-5", start=start).prompt("Go").say("One.")
    log.event("thread_settings_applied", thread_settings={"service_tier": "priority"})
    log.say("Two.").say("Three.").event("thread_settings_applied", thread_settings={})
    dollars = costs(log.say("Four."), tmp_path).dollars
    assert (dollars / dollars[0]).tolist() == pytest.approx([1, 2, 2, 1])


def test_a_tiers_markup_goes_on_the_price_of_the_day(tmp_path):
    """In July 2026 this model's input cost $2.50, which fell before its tiers were recorded."""
    log = Codex(model="gpt-5.6-terra", start=1_784_800_000).prompt("Go")
    log.event("thread_settings_applied", thread_settings={"service_tier": "priority"})
    log.event("token_count", info={"total_token_usage": {"input_tokens": 1000}})
    assert costs(log, tmp_path).dollars.tolist() == pytest.approx([2 * 1000 * 2.5e-6])


def test_output_tokens_alone_give_no_price(tmp_path):
    said = {"type": "assistant.message", "data": {"model": "gpt-5", "outputTokens": 100}}
    found = costs(Log().raw(said), tmp_path)
    assert (found.priced_by[0], found.tokens[0]) == ("unpriced", 100)
