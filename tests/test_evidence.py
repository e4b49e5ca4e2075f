"""Evidence counts only where it is a fair quote of the context."""

import pytest

from playground.evidence import is_quoted_from

POLICY = (
    "Refunds are not possible after 30 days. Store credit is possible for 90 days. "
    "Shipping is never free. Gift cards cost 1,500 yen."
)
WRAPPED = "Refunds are not\npossible after 30 days. Store credit is possible\nfor 90 days."
JSON = '{"port": "Eastmere", "open": false, "note": "No dogs.\\nCaf\\u00e9 on board.", "fare": 9}'
JAPANESE = "返金は可能ではありません。ギフトカードは1,500円です。送料は\n無料です。"
CHINESE = "30天后不可以退款。礼品卡售价1500元，全国通用。运费很低！"

# A context, quotes that count, and quotes that do not.
QUOTES = [
    (
        POLICY,
        [
            POLICY,
            "“store  CREDIT\nis possible for 90 days.”",
            "1,500 yen",
            "possible for 90 days",
            "… possible for 90 days …",
            "not possible after 30 days",
            "never free",
            "possible for 90 days. Shipping is never free.",
            "Shipping is never free. Refunds are not possible after 30 days.",
            "gift cards cost 1,500 yen. shipping is\nnever free.",
            "Shipping is never free Refunds are not possible after 30 days",
            "Refunds are not possible after 30 days ... Gift cards cost 1,500 yen",
            '"Gift cards cost 1,500 yen." […] "Shipping is never free."',
        ],
        [
            *("", "...", "is", "is possible", "days", "free", "Refunds are", "f...r...e...e"),
            "Shipping is ... free",
            "Shipping is. Free.",
            "Shipping is\nfree",
            "Refunds are ... possible for 90 days",
            "Store credit is possible ... after 30 days",
            "Shipping is never free. Refunds are",
            "90 days. Refunds",
            "90 days. Shipping is",
            "500 yen",
            "Gift cards cost 1",
            "possible after 30 days",
        ],
    ),
    (
        WRAPPED,
        ["Refunds are not possible after 30 days.", "possible for 90 days"],
        ["possible after 30 days", "Refunds are not ... for 90 days"],
    ),
    ("It weighs 1.5 kg.", ["1.5 kg"], ["5 kg", "It weighs 1", ".5 kg"]),
    ("It was −5 degrees.", ["-5 degrees"], ["5 degrees"]),
    ("It was 5 degrees.", ["5 degrees"], ["-5 degrees"]),
    ("Cards cost 1\u202f500 yen.", ["1 500 yen"], ["500 yen", "Cards cost 1"]),
    ("Allow 5–10 days.", ["5 - 10 days"], ["10 days"]),
    ("Sales were 5 million.", ["5 million"], ["Sales were 5"]),
    ("Young dogs can’t board.", ["dogs can't board"], ["Young dogs can", "t board"]),
    ("A non-refundable fee applies.", ["non‑refundable fee"], ["refundable fee applies"]),
    ("We do **not** offer free shipping.", ["do not offer free shipping"], ["free shipping"]),
    ("It is not, however, free today.", [], ["free today"]),
    ("Not included: Breakfast.", ["Not included: breakfast"], ["Breakfast"]),
    ("Dogs are not allowed, but cats travel free.", ["cats travel free"], []),
    ("Bring ID—tickets cost 9 crowns.", ["tickets cost 9 crowns", "ID - tickets cost"], []),
    ('Say "ferry pass" at the gate.', ["Say ‘ferry pass’ at the gate"], []),
    ("Paris", ["paris."], ["Par"]),
    ("Is it open? Yes. It shuts at 17:30.", ["Yes", "shuts at 17:30"], ["shuts at 17"]),
    (
        "- No smoking\n- Free wifi\n- Late checkout",
        ["Free wifi", "Late checkout … No smoking"],
        ["smoking"],
    ),
    ("parking: no\nwifi: yes", ["wifi: yes", "yes"], ["parking ... yes"]),
    ("| Oak | no |\n| Elm | 12 |", ["Elm", "12", "Elm | 12"], ["Oak ... 12"]),
    ("town,fare\nOak,9\nElm,12", ["Oak,9", "Elm"], ["Oak ... 12"]),
    ("A: It is open. B: Fares are low. C: Bye.", ["Fares are low. It is open."], []),
    (JSON, ["Eastmere", '"open":false', "9", "Café on board."], ["dogs", "open ... 9"]),
    (
        JAPANESE,
        [
            "１，５００円",
            "送料は無料です",
            "「ギフトカードは1,500円です。」返金は可能ではありません。",
        ],
        ["は", "です", "500円", "返金は可能", "返金は…無料です"],
    ),
    (
        CHINESE,
        ["礼品卡售价 1500 元", "全国通用", "运费很低！30天后不可以退款。"],
        ["可以退款", "500元", "30天后……可以退款"],
    ),
]


@pytest.mark.parametrize(("context", "fair", "unfair"), QUOTES)
def test_only_a_fair_quote_is_evidence(context, fair, unfair):
    assert [quote for quote in fair if not is_quoted_from(quote, context)] == []
    assert [quote for quote in unfair if is_quoted_from(quote, context)] == []


@pytest.mark.parametrize("unit", ["It is never free today. ", "free ", "1,500 ", "\n", ". "])
def test_a_long_context_that_repeats_itself_is_read_to_its_end(unit):
    context = unit * (2_000_000 // len(unit)) + ". Cats ride free today."
    found = [is_quoted_from(quote, context) for quote in ("free today", "free", "500")]
    assert found == [True, False, False]
