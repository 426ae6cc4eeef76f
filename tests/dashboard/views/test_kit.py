import pytest

from pagefault.dashboard import links
from pagefault.dashboard.views.kit.charts import label
from pagefault.dashboard.views.kit.figures import compact, known_sum, money, percent
from pagefault.dashboard.views.kit.markup import quoted, tag
from pagefault.tracing.conversation import ConversationKey


def test_only_tags_are_markup():
    made = tag("p.a.b", "<i>", tag("b", 0), None, ["&", (tag("u"),)], title='"><x', hidden=None)
    assert made == '<p title="&quot;&gt;&lt;x" class="a b">&lt;i&gt;<b>0</b>&amp;<u></u></p>'


def test_markup_joined_to_text_is_text_again():
    assert tag("p", tag("b") + "<i>") == "<p>&lt;b&gt;&lt;/b&gt;&lt;i&gt;</p>"


def test_long_text_is_cut_before_it_is_escaped():
    assert quoted("<" * 100_000, 2) == "<bdi>&lt;&lt;…</bdi>"


def test_chart_labels_hold_no_tags():
    assert label("<a href='x'>") == "&lt;a href='x'&gt;"


def test_addresses_survive_any_id():
    assert links.replay(ConversationKey("a&b", "c/d #e"), turn=2) == "/replay?service=a%26b&id=c%2Fd+%23e&turn=2"


def test_unknown_is_never_zero():
    assert (money(None), compact(known_sum([None, None])), compact(known_sum([None, 0]))) == ("unknown", "unknown", "0")


@pytest.mark.parametrize(
    ("part", "written"), [(0, "0%"), (1, "0.1%"), (50_000, "50%"), (99_999, "99.9%"), (100_000, "100%")]
)
def test_only_all_is_a_hundred_per_cent(part, written):
    assert percent(part, 100_000) == written
