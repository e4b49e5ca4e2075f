"""The words in which people write a pass or a fail."""

import re

_YES = """
pass passed yes y true supported up thumbs_up thumbsup +1 good correct right ok okay positive like
liked helpful accept accepted approve approved success valid met 👍 ✓ ✔ ✅
oui vrai bon ja wahr gut richtig sí si verdadero bueno correcto sim certo vero
да верно 是 对 好 はい
"""
_NO = """
fail failed no n false unsupported down thumbs_down thumbsdown -1 bad incorrect wrong negative
dislike disliked unhelpful not_helpful not_ok reject rejected failure invalid missed not_met
👎 ✗ ✘ ❌ non faux mauvais nein falsch schlecht falso malo incorrecto não nao errado nee
нет неверно 否 错 差 いいえ
"""
WORDS = dict.fromkeys(_YES.split(), 1) | dict.fromkeys(_NO.split(), 0)


def rating_text(text: str) -> str:
    """Without letter case, a closing mark, or an emoji's skin tone."""
    word = re.sub("[\ufe0f\U0001f3fb-\U0001f3ff]", "", text).strip(":.! ").lower()
    return re.sub(r"(?<=\w)[\s-]+", "_", word)


def pass_or_fail(text: str) -> int | None:
    """1 or 0, or None for any other text."""
    return (WORDS | {"1": 1, "0": 0, "1.0": 1, "0.0": 0}).get(rating_text(text))
