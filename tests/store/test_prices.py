from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price

import pua_lib
from tests.samples import Claude, Pi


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
    assert (calls.tokens.tolist(), calls.call_tokens.tolist()) == ([170, 510], [170, 510])
    assert calls.call_tokens.sum() == 4 * 170
